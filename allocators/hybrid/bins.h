/*
 * ---- Holes, in bins by size ----
 *
 *     bins 1 to 31    one for each small size
 *     32 to 55        four for each doubling
 *     56 to 63        one for each doubling, and the last for all the rest
 *
 * A bit of `full_bins` is set for each bin that has a hole. The first hole of a bin has, as its
 * `previous`, twice the bin's number plus one, which no place can be. So a hole can leave its list
 * without its bin being worked out.
 */
#pragma once

#include "block.h"

#define SEARCH_LIMIT 12 /* holes of one bin that a search looks at */

INLINE uint32_t bin_for(uint32_t size)
{
    uint32_t grains = size / GRAIN, power = 31 - (uint32_t)__builtin_clz(grains | SMALL_GRAINS);
    uint32_t by_quarters = 4 * power + 8 + (grains >> (power - 2)), by_doublings = power + 45;

    return smaller(grains < SMALL_GRAINS ? grains : smaller(by_quarters, by_doublings),
                   heap.last_bin);
}

/* The caller sees to the flag of the block above. */
INLINE void hole_add(ref_t hole, uint32_t size)
{
    *tag_of(hole) = size < SMALLEST_HOLE ? 1 << FLAG_BITS : 0;
    *footer_below(hole + size) = size;
    if (size < SMALLEST_HOLE)
        return;

    uint32_t bin = bin_for(size);
    ref_t next = heap.bins[bin];

    *hole_at(hole) = (hole_t){next, 2 * bin + 1, size};
    hole_at(next)->previous = hole;
    heap.bins[bin] = hole;
    heap.full_bins |= UINT64_C(1) << bin;
    heap.listed_bytes += size;
}

/* Does nothing for dust, or for a size of 0. */
INLINE void hole_remove(ref_t hole, uint32_t size)
{
    if (size < SMALLEST_HOLE)
        return;

    ref_t next = hole_at(hole)->next, previous = hole_at(hole)->previous;

    heap.listed_bytes -= size;
    hole_at(next)->previous = previous;
    if (previous % 2) {
        heap.bins[previous / 2] = next;
        heap.full_bins ^= (uint64_t)!next << previous / 2;
    } else {
        hole_at(previous)->next = next;
    }
}

/* The best fit that a bounded search finds, or 0. */
INLINE ref_t hole_find(uint32_t size)
{
    uint32_t own = bin_for(size);

    for (uint64_t bins = heap.full_bins >> own << own; bins; bins &= bins - 1) {
        uint32_t bin = (uint32_t)__builtin_ctzll(bins), least_spare = HEAP_LIMIT;
        ref_t hole = heap.bins[bin], best = 0;

        if (bin > 0 && bin < SMALL_GRAINS)
            return hole;
        for (int left = SEARCH_LIMIT; hole && left && least_spare; left--) {
            uint32_t spare = hole_at(hole)->size - size; /* wraps round if it is too small */

            best = spare < least_spare ? hole : best;
            least_spare = smaller(spare, least_spare);
            hole = hole_at(hole)->next;
        }
        if (best)
            return best;
    }
    return 0;
}

/*
 * ---- Holes, in bins by size ----
 *
 *     bins 0 to 63    one for each number of grains
 *     64 to 127       eight for each doubling; the last has all the rest
 *
 * A bit of `full_bins` is set for each bin that has a hole. With bins this narrow, the first hole
 * of a bin is nearly as good as the best, and takes no search to find.
 */
#pragma once

#include "block.h"

#define SEARCH_LIMIT 12 /* holes of one bin that a search looks at, which bounds its time */

enum { EXACT_BINS = 64 };

/*
 * Eight times the logarithm, roughly, plus a constant. A float is stored as its power of two and
 * then a fraction of 23 bits, so this keeps the power and three bits of the fraction.
 */
INLINE uint32_t eighths_of_doublings(uint32_t number)
{
    union {
        float real;
        uint32_t bits;
    } stored = {.real = (float)(int32_t)number};

    return stored.bits >> 20;
}

INLINE uint32_t bin_for(uint32_t size)
{
    uint32_t grains = size / GRAIN;
    uint32_t shared = EXACT_BINS + eighths_of_doublings(grains) - eighths_of_doublings(EXACT_BINS);

    return smaller(grains < EXACT_BINS ? grains : shared, heap.last_bin);
}

/* Makes a hole of a stretch. The caller sees to the flag of the block above. */
INLINE void hole_add(ref_t hole, uint32_t size)
{
    *footer_below(hole + size) = size;
    if (RARELY(!fits_a_bin(size))) {
        set_tag(hole, NO_BIN, 0);
        return;
    }

    uint32_t bin = bin_for(size);
    ref_t next = heap.bins[bin];

    set_tag(hole, bin, 0);
    *hole_at(hole) = (hole_t){next, 0, size};
    hole_at(next)->previous = hole;
    heap.bins[bin] = hole;
    heap.full_bins[bin / 64] |= UINT64_C(1) << bin % 64;
}

/* Takes a hole out of its bin. The link to it is picked by index, as a branch would often miss. */
INLINE void hole_remove(ref_t hole, uint32_t size)
{
    if (RARELY(!fits_a_bin(size)))
        return;

    ref_t next = hole_at(hole)->next, previous = hole_at(hole)->previous;
    uint32_t bin = tag_number(hole);
    ref_t *links[2] = {&heap.bins[bin], &hole_at(previous)->next};
    uint64_t was_alone = (next | previous) == 0;

    *links[previous != 0] = next;
    hole_at(next)->previous = previous;
    heap.full_bins[bin / 64] ^= was_alone << bin % 64;
}

/* Takes out the first hole of a bin, which is quicker, and returns it. */
INLINE ref_t hole_pop(uint32_t bin)
{
    ref_t hole = heap.bins[bin], next = hole_at(hole)->next;
    uint64_t was_alone = next == 0;

    heap.bins[bin] = next;
    hole_at(next)->previous = 0;
    heap.full_bins[bin / 64] ^= was_alone << bin % 64;
    return hole;
}

/* The lowest bin from this one up that has a hole, or NO_BIN. */
INLINE uint32_t next_full_bin(uint32_t bin)
{
    uint64_t bits = heap.full_bins[bin / 64] >> bin % 64;

    if (bits)
        return bin + (uint32_t)__builtin_ctzll(bits);
    if (bin < 64 && heap.full_bins[1])
        return 64 + (uint32_t)__builtin_ctzll(heap.full_bins[1]);
    return NO_BIN;
}

/* The tightest fit near the front of one bin, or 0. */
INLINE ref_t best_in_bin(uint32_t bin, uint32_t size)
{
    ref_t hole = heap.bins[bin], best = 0;
    uint32_t least_spare = HEAP_LIMIT;

    for (int seen = 0; hole && seen < SEARCH_LIMIT && least_spare > 0; seen++) {
        uint32_t spare = hole_at(hole)->size - size; /* wraps round if it is too small */

        best = spare < least_spare ? hole : best;
        least_spare = smaller(spare, least_spare);
        hole = hole_at(hole)->next;
    }
    return best;
}

/* The request's own bin may have only smaller holes. In any higher bin, every hole fits. */
INLINE ref_t best_fit(uint32_t size)
{
    uint32_t bin = bin_for(size);
    ref_t hole = best_in_bin(bin, size);

    if (hole || bin == heap.last_bin)
        return hole;
    bin = next_full_bin(bin + 1);
    return bin == NO_BIN ? 0 : best_in_bin(bin, size);
}

/* The lowest bin whose first hole fits; else the last bin, which must be searched; or NO_BIN. */
INLINE uint32_t good_bin(uint32_t size)
{
    uint32_t bin = bin_for(size);

    bin += hole_at(heap.bins[bin])->size < size;
    return next_full_bin(smaller(bin, heap.last_bin));
}

/* Like best_fit, but it looks only at the first hole of a bin. */
INLINE ref_t good_fit(uint32_t size)
{
    uint32_t bin = good_bin(size);

    if (bin == NO_BIN)
        return 0;
    if (bin == heap.last_bin)
        return best_in_bin(bin, size);
    return heap.bins[bin];
}

/*
 * ---- Holes: free blocks that have been merged, in bins by size ----
 *
 * Below 512 bytes each size has a bin, and above that each doubling has eight. A hole of 8 bytes is
 * dust: it has no room for links, and waits in no bin for a neighbour to be freed.
 */
#pragma once

#include "blocks.h"

#define SEARCH 8 /* holes of one bin that a search looks at */

typedef struct {
    uint32_t next, previous, size; /* those of place 0 take stray writes, and its size is 0 */
} hole_t;

enum { EXACT_BINS = 64, DUST = 8 };

INLINE hole_t *hole_at(size_t place)
{
    return at(place);
}

/* The size of the hole that ends here. */
INLINE uint32_t *footer_below(size_t place)
{
    return word_at(place) - 2;
}

INLINE size_t large_bin(size_t size)
{
    size_t shift = floor_log2(size) - 3;

    return smaller(8 * shift + (size >> shift) + EXACT_BINS - 56, BINS - 1);
}

INLINE size_t bin_for(size_t size)
{
    return size < 8 * EXACT_BINS ? size / 8 : large_bin(size);
}

INLINE size_t hole_size(size_t place)
{
    return class_of(place) == DUST / 8 ? DUST : hole_at(place)->size;
}

INLINE void hole_add(size_t place, size_t size)
{
    size_t bin = bin_for(size);
    uint32_t next = heap.bins[bin];
    hole_t *hole = hole_at(place), *next_hole = hole_at(next);
    uint32_t *footer = footer_below(place + size);

    *tag_of(place) = (tag_t)(bin << FLAG_BITS | HOLE);
    *footer = (uint32_t)size;
    if (RARELY(size == DUST))
        return;
    *hole = (hole_t){next, 0, (uint32_t)size};
    next_hole->previous = heap.bins[bin] = (uint32_t)place;
    heap.full_bins[size >= 8 * EXACT_BINS] |= UINT64_C(1) << bin % 64;
}

INLINE void bin_pop(size_t bin, uint32_t next)
{
    hole_at(next)->previous = 0;
    heap.bins[bin] = next;
    heap.full_bins[bin / 64] ^= (uint64_t)(next == 0) << bin % 64;
}

/* Returns its size. */
INLINE size_t hole_remove(size_t place)
{
    size_t bin = class_of(place);

    if (RARELY(bin == DUST / 8))
        return DUST;

    hole_t hole = *hole_at(place);

    if (hole.previous) {
        hole_at(hole.previous)->next = hole.next;
        hole_at(hole.next)->previous = hole.previous;
    } else {
        bin_pop(bin, hole.next);
    }
    return hole.size;
}

/* Of a hole that reached to `end`, all below `start` is now in use. */
INLINE void leave_rest(size_t start, size_t end)
{
    if (start < end)
        hole_add(start, end - start);
    else
        *tag_of(end) &= (tag_t)~HOLE_BELOW;
}

/* Frees a stretch that has no hole below it. */
INLINE void release_upward(size_t start, size_t end)
{
    if (end == heap.top) {
        heap.top = start;
        return;
    }
    if (*tag_of(end) & HOLE)
        end += hole_remove(end);
    else
        *tag_of(end) |= HOLE_BELOW;
    hole_add(start, end - start);
}

/* Frees a stretch that starts with a tag, and merges it with its neighbours. */
INLINE void release(size_t start, size_t end)
{
    if (*tag_of(start) & HOLE_BELOW) {
        start -= *footer_below(start);
        hole_remove(start);
    }
    release_upward(start, end);
}

/* The first bin after this one that has a hole, or BINS. */
INLINE size_t next_full_bin(size_t bin)
{
    uint64_t later = heap.full_bins[bin / 64] >> bin % 64 >> 1;

    if (later)
        return bin + 1 + (size_t)__builtin_ctzll(later);
    if (bin < 64 && heap.full_bins[1])
        return 64 + (size_t)__builtin_ctzll(heap.full_bins[1]);
    return BINS;
}

/* The tightest of a bin's first few holes, or 0 if none of them fits. */
INLINE size_t search_bin(size_t bin, size_t size)
{
    size_t best = 0, least_spare = LARGEST, place = heap.bins[bin];

    for (size_t left = bin == BINS - 1 ? 32 * SEARCH : SEARCH; place && least_spare && left;
         left--) {
        size_t spare = hole_at(place)->size - size; /* if it is too small, this wraps round */

        best = spare < least_spare ? place : best;
        least_spare = smaller(spare, least_spare);
        place = hole_at(place)->next;
    }
    return best;
}

/* A hole that fits, or 0. */
INLINE size_t find_hole(size_t size)
{
    size_t bin = bin_for(size), hole = search_bin(bin, size);

    if (hole)
        return hole;
    bin = next_full_bin(bin);
    if (bin == BINS - 1)
        return search_bin(bin, size);
    return bin < BINS ? heap.bins[bin] : 0;
}

/*
 * ---- The heap of blocks: carving, merging and growth ----
 *
 *     | origin | block | hole | block | ... | block | unused ... |
 *                                                   ^ top        ^ end
 *
 * No two holes are adjacent, and none touches the top: it would lower the top instead. A tag
 * before the top says that it is in use, so that every block has a neighbour above.
 */
#pragma once

#include "bins.h"

#define GROWTH_SHARE 4096 /* it grows by at least this part of itself, to spare calls of sbrk */

OUT_OF_LINE bool grow_to(ref_t end)
{
    ref_t ample = heap.end + smaller(heap.end / GROWTH_SHARE, 4096) / GRAIN * GRAIN;

    if (end > HEAP_LIMIT)
        return false;
    if (ample > end && ample <= HEAP_LIMIT && mem_sbrk((int)(ample - heap.end)) != (void *)-1)
        end = ample;
    else if (mem_sbrk((int)(end - heap.end)) == (void *)-1)
        return false;
    heap.end = end;
    return true;
}

INLINE bool move_top(ref_t top)
{
    if (top > heap.end && !grow_to(top))
        return false;
    heap.top = top;
    *tag_of(top) = IN_USE;
    return true;
}

/* Frees a stretch that has no hole below it. */
INLINE void free_stretch(ref_t start, uint32_t size)
{
    ref_t above = start + size;

    if (above == heap.top) {
        heap.top = start;
        *tag_of(start) = IN_USE;
        return;
    }
    if (*tag_of(above) & IN_USE) {
        *tag_of(above) |= BELOW_FREE;
    } else {
        uint32_t more = hole_size(above);

        hole_remove(above, more);
        size += more;
    }
    hole_add(start, size);
}

INLINE void block_release(ref_t block)
{
    uint32_t size = used_size(block);

    if (*tag_of(block) & BELOW_FREE) {
        uint32_t below = *footer_below(block);

        block -= below;
        size += below;
        hole_remove(block, below);
    }
    free_stretch(block, size);
}

/* Makes a block of part of a hole, `skip` bytes in. Returns its payload. */
INLINE ref_t carve_hole(ref_t hole, uint32_t skip, uint32_t size)
{
    uint32_t whole = hole_at(hole)->size;

    hole_remove(hole, whole);
    if (skip)
        hole_add(hole, skip);
    if (skip + size < whole)
        hole_add(hole + skip + size, whole - skip - size);
    else
        *tag_of(hole + whole) &= (tag_t)~BELOW_FREE;
    return mark_used(hole + skip, size, skip ? BELOW_FREE : 0);
}

/* The same at the top. Returns 0 if the heap cannot grow. */
INLINE ref_t carve_top(uint32_t skip, uint32_t size)
{
    ref_t start = heap.top;

    if (!move_top(start + skip + size))
        return 0;
    if (skip)
        hole_add(start, skip);
    return mark_used(start + skip, size, skip ? BELOW_FREE : 0);
}

/* From the hole, or from the top if that is 0. */
INLINE ref_t carve(ref_t hole, uint32_t skip, uint32_t size)
{
    return hole ? carve_hole(hole, skip, size) : carve_top(skip, size);
}

/* Moves one of our own tables down over a hole, which may then merge with one above it. */
static void *slide_down(void *table)
{
    ref_t block = block_of(ref_to(table));
    uint32_t size = used_size(block), below = room_below(block);

    if (!below)
        return table;
    hole_remove(block - below, below);
    memmove(at(block - below), at(block), size - sizeof(tag_t));
    if (table == heap.bins)
        heap.bins = at(block - below);
    free_stretch(block - below + size, below);
    return at(mark_used(block - below, size, 0));
}

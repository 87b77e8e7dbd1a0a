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

#define NEGLIGIBLE_SHARE 2048 /* 0.05% of the heap does not show in a utilization */

INLINE uint32_t negligible_bytes(void)
{
    return heap.end / NEGLIGIBLE_SHARE;
}

/* It rounds a very small growth up, which spares calls of sbrk. */
OUT_OF_LINE bool grow_to(ref_t end)
{
    ref_t ample = heap.end + negligible_bytes() / GRAIN * GRAIN;

    if (end > HEAP_LIMIT)
        return false;
    if (ample > end && ample <= HEAP_LIMIT && mem_sbrk((int)(ample - heap.end)) != (void *)-1)
        end = ample;
    else if (mem_sbrk((int)(end - heap.end)) == (void *)-1)
        return false;
    heap.end = end;
    return true;
}

INLINE void set_top(ref_t top)
{
    heap.top = top;
    set_tag(top, 0, IN_USE);
}

/* Frees a stretch that has no hole on either side. */
INLINE void free_stretch(ref_t start, ref_t end)
{
    if (end == heap.top) {
        set_top(start);
    } else {
        *tag_of(end) |= BELOW_FREE;
        hole_add(start, end - start);
    }
}

/* Removes the hole below a block, if there is one, and returns where the two of them start. */
INLINE ref_t absorb_below(ref_t block)
{
    if (*tag_of(block) & BELOW_FREE) {
        uint32_t size = *footer_below(block);

        block -= size;
        hole_remove(block, size);
    }
    return block;
}

/* Removes the hole that starts at `end`, if there is one, and returns the new end. */
INLINE ref_t absorb_above(ref_t end)
{
    if (is_hole(end)) {
        uint32_t size = hole_size(end);

        hole_remove(end, size);
        end += size;
    }
    return end;
}

/* Frees a block, merged with whichever of its neighbours are free. */
INLINE void release(ref_t block, uint32_t size)
{
    ref_t start = absorb_below(block);

    free_stretch(start, absorb_above(block + size));
}

OUT_OF_LINE void release_payload(ref_t payload)
{
    ref_t block = block_of(payload);

    release(block, used_size(block));
}

/* For a hole that is out of its bin: frees all but its first `size` bytes. */
INLINE void free_rest(ref_t hole, uint32_t size)
{
    uint32_t whole = hole_at(hole)->size;

    if (size < whole)
        hole_add(hole + size, whole - size);
    else
        *tag_of(hole + whole) &= (tag_t)~BELOW_FREE;
}

/* Takes the first bytes of a hole. The caller tags them. */
INLINE void take_hole(ref_t hole, uint32_t size)
{
    hole_remove(hole, hole_at(hole)->size);
    free_rest(hole, size);
}

/* The same, but from the top if `hole` is 0. Returns their place, or 0 if the heap cannot grow. */
INLINE ref_t take(ref_t hole, uint32_t size)
{
    ref_t top = heap.top;

    if (hole) {
        take_hole(hole, size);
        return hole;
    }
    if (top + size > heap.end && !grow_to(top + size))
        return 0;
    set_top(top + size);
    return top;
}

/* Makes a block `skip` bytes into the hole or the top, and returns its payload, or 0. */
OUT_OF_LINE ref_t carve(ref_t hole, uint32_t skip, uint32_t size)
{
    ref_t start = take(hole, skip + size);

    if (!start)
        return 0;
    if (!skip)
        return mark_used(start, size, 0);
    hole_add(start, skip);
    return mark_used(start + skip, size, BELOW_FREE);
}

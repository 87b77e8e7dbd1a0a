/*
 * ---- Resizing a block ----
 *
 *     | hole below | the block | hole above, or the top |
 *
 * A block may spread over either neighbour. One that grows by small steps stays where it is while
 * it can. One that grows by a large step will soon move anyway, so it is placed like a new one:
 * wherever it fits most tightly.
 */
#pragma once

#include "room.h"

#define STEP_SHARE 8 /* buffers grow by less than this part, and arrays by a half or more */

typedef struct {
    ref_t block;
    uint32_t size, below, above; /* of the block, and of the holes beside it */
} site_t;

/* It is false for a block that shrinks, as the difference wraps round. */
INLINE bool is_small_step(uint32_t old_size, uint32_t size)
{
    return size - old_size <= old_size / STEP_SHARE;
}

/* A block that keeps growing at the top is not copied down to gain less than a step. */
INLINE bool is_worth_sliding(uint32_t below, uint32_t size)
{
    return below >= size / STEP_SHARE && below >= 2 * SMALLEST_BINNED;
}

static bool has_tighter_hole(uint32_t size, uint32_t room_here)
{
    ref_t hole = good_fit(size);

    return hole && hole_at(hole)->size < room_here;
}

/*
 * Where a block at the top starts once it has slid down. It leaves 3% of the hole, or the next
 * small block would land above it and pen it in.
 */
INLINE ref_t start_after_sliding(site_t site)
{
    return site.block - site.below + round_up(site.below / 32 + SMALLEST_BINNED, GRAIN);
}

/* Where the block should start, or 0 if it should go elsewhere. */
INLINE ref_t choose_start(site_t site, uint32_t size)
{
    uint32_t upward = site.size + site.above, both_ways = site.below + upward;
    bool is_large_step = size > site.size && !is_small_step(site.size, size);

    if (size <= upward) {
        if (is_large_step && has_tighter_hole(size, upward))
            return 0;
        return site.block;
    }
    if (site.block + site.size != heap.top) {
        if (size > both_ways || has_tighter_hole(size, both_ways))
            return 0;
        return site.block - site.below;
    }

    /* At the top it always fits, but the heap should not grow for nothing. */
    if (site.block + size <= heap.end)
        return site.block;
    if (is_large_step && size > both_ways && has_tighter_hole(size, HEAP_LIMIT))
        return 0;
    if (is_worth_sliding(site.below, site.size))
        return start_after_sliding(site);
    return site.block;
}

/* Returns the new payload, or 0, with the block as it was, if it should go elsewhere. */
OUT_OF_LINE ref_t resize(ref_t payload, uint32_t request)
{
    site_t site = {.block = block_of(payload), .size = used_size(block_of(payload))};
    ref_t end = site.block + site.size;
    uint32_t size = size_for(request);

    if (end == heap.run)
        release_run();
    site.below = room_below(site.block);
    site.above = is_hole(end) ? hole_size(end) : 0;

    ref_t start = choose_start(site, size);

    if (!start || (start + size > heap.end && !grow_to(start + size)))
        return 0;

    ref_t floor = site.block - site.below;

    end = absorb_above(end);
    if (start != site.block) {
        absorb_below(site.block);
        if (start > floor)
            hole_add(floor, start - floor);
    }
    if (start + prefix_of(size) != payload)
        memmove(at(start + prefix_of(size)), at(payload), smaller(request, capacity_of(site.size)));
    if (start + size < end || end == heap.top)
        free_stretch(start + size, end);
    else
        *tag_of(end) &= (tag_t)~BELOW_FREE;
    return mark_used(start, size, start > floor ? BELOW_FREE : 0);
}

/* ---- The commonest case by far, a small step into the room above, needs none of that ---- */

INLINE bool can_step(uint32_t old_size, uint32_t size)
{
    return is_small_step(old_size, size) && prefix_of(size) == prefix_of(old_size);
}

INLINE void *step_into_top(ref_t block, uint32_t size)
{
    set_top(block + size);
    return at(mark_used(block, size, *tag_of(block) & BELOW_FREE));
}

OUT_OF_LINE void *step_into_hole(ref_t block, ref_t hole, uint32_t size)
{
    take_hole(hole, block + size - hole);
    return at(mark_used(block, size, *tag_of(block) & BELOW_FREE));
}

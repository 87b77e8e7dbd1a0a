/*
 * ---- Resizing a tagged block ----
 *
 *     | hole below | the block | hole above, or the top |
 *
 * A block may spread over either neighbour. But one that grows by leaps will soon move anyway, so
 * it is placed like a new one: wherever it fits most tightly.
 */
#pragma once

#include "large.h"

#define LEAP_SHARE 8 /* growing by more than this part of itself is a leap */

typedef struct {
    ref_t block;
    uint32_t size, below, above;
    bool at_top;
} site_t;

/* A block that keeps growing at the top is not copied down for a small gain. */
INLINE bool is_worth_sliding(uint32_t below, uint32_t size)
{
    return below >= size / LEAP_SHARE && below >= LARGEST_QUICK / 2;
}

static bool fits_more_tightly_elsewhere(uint32_t size, uint32_t room_here)
{
    ref_t hole = hole_find(size);

    return hole && hole_at(hole)->size < room_here;
}

/* Where the block should start, or 0 if it should go elsewhere. */
static ref_t choose_start(site_t site, uint32_t size)
{
    uint32_t upward = site.size + site.above, both_ways = site.below + upward;
    bool leaps = size > site.size + site.size / LEAP_SHARE;

    if (size <= upward)
        return leaps && fits_more_tightly_elsewhere(size, upward) ? 0 : site.block;
    if (!site.at_top)
        return size > both_ways || fits_more_tightly_elsewhere(size, both_ways)
                   ? 0
                   : site.block - site.below;
    if (site.block + size <= heap.end)
        return site.block;
    if (leaps && size > both_ways && hole_find(size))
        return 0;
    if (!is_worth_sliding(site.below, site.size))
        return site.block;

    /* It leaves a little room below, or the next small block would land above it and pen it in. */
    return site.block - site.below + round_up(site.below / 32 + SMALLEST_HOLE, GRAIN);
}

/* Returns the new payload, or 0, with nothing changed, if it should go elsewhere. */
OUT_OF_LINE ref_t resize(ref_t payload, uint32_t request)
{
    site_t site = {.block = block_of(payload), .size = used_size(block_of(payload))};
    ref_t end = site.block + site.size;
    uint32_t size = size_for(request);

    if (end == heap.run)
        run_retire();
    site.below = room_below(site.block);
    site.above = *tag_of(end) & IN_USE ? 0 : hole_size(end);
    site.at_top = end == heap.top;

    ref_t start = choose_start(site, size), floor = site.block - site.below;

    if (!start || (start + size > heap.end && !grow_to(start + size)))
        return 0;
    hole_remove(end, site.above);
    end += site.above;
    if (start != site.block)
        hole_remove(floor, site.below);
    if (start != site.block && start != floor)
        hole_add(floor, start - floor);
    if (start + prefix_of(size) != payload)
        memmove(at(start + prefix_of(size)), at(payload), smaller(request, capacity_of(site.size)));
    if (site.at_top)
        move_top(start + size);
    else if (start + size < end)
        free_stretch(start + size, end - start - size);
    else
        *tag_of(end) &= (tag_t)~BELOW_FREE;
    return mark_used(start, size, start != floor ? BELOW_FREE : 0);
}

/* The commonest case by far: a buffer at the top grows by a small step. */
INLINE bool creep_at_top(ref_t block, uint32_t old_size, uint32_t size)
{
    if (block + old_size != heap.top || size - old_size > old_size / LEAP_SHARE ||
        prefix_of(size) != prefix_of(old_size) || is_worth_sliding(room_below(block), old_size) ||
        !move_top(block + size))
        return false;
    mark_used(block, size, *tag_of(block) & BELOW_FREE);
    return true;
}

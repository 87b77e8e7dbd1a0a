/*
 * ---- Slabs: blocks of whole pages, cut into slots that have no tags ----
 *
 *     | tag |  | slot | slot | slot | slot | never used ... | record |
 *                                          <---- fresh ----->
 *
 * A request for a whole number of grains is snug: a tag would cost it a whole grain more. Such
 * requests are most of what programs ask for, so the common ones get slabs. A slab is open while
 * it has a slot to give, and goes back to the heap when none is in use.
 */
#pragma once

#include "pages.h"

/* Slots are known by their distance below the record. 0 is none. */
typedef uint16_t __attribute__((may_alias)) distance_t;

typedef struct {
    ref_t next, previous; /* among the open slabs of its size */
    distance_t freed;     /* a list, through the slots */
    distance_t fresh;
    uint16_t used;
    tag_t tag_above;
} slab_t;

#define NEWEST_IDLE_SHARE 6 /* what a new slab is charged for being partly empty at the peak */

INLINE slab_t *slab_at(ref_t record)
{
    return at(record);
}

INLINE slab_t *slab_of(ref_t slot)
{
    return slab_at(slab_end(slot)) - 1;
}

INLINE bool slab_is_open(const slab_t *slab)
{
    return slab->freed | slab->fresh;
}

INLINE void slab_link(slab_t *slab, class_t *class)
{
    slab->previous = 0;
    slab->next = class->open_slabs;
    slab_at(slab->next)->previous = class->open_slabs = ref_to(slab);
}

INLINE void slab_unlink(const slab_t *slab, class_t *class)
{
    slab_at(slab->next)->previous = slab->previous;
    *(slab->previous ? &slab_at(slab->previous)->next : &class->open_slabs) = slab->next;
}

/* Longer slabs lose less to records and odd ends, but the newest is partly empty. */
static uint32_t best_length(uint32_t grains)
{
    uint32_t held = heap.tables->classes[grains].slab_pages + 1U, best = 1, least = UINT32_MAX;

    for (uint32_t pages = 1; pages <= MOST_PAGES && pages * PAGE / NEWEST_IDLE_SHARE < least;
         pages++) {
        uint32_t room = pages * PAGE - (uint32_t)sizeof(slab_t);
        uint32_t lost = (uint32_t)sizeof(slab_t) + room % (grains * GRAIN);
        uint32_t cost = held * lost / pages + pages * PAGE / NEWEST_IDLE_SHARE;

        best = cost < least ? pages : best;
        least = smaller(cost, least);
    }
    return best;
}

/* Makes it in the hole, which must hold a whole page, or else at the top. */
static bool slab_create(uint32_t grains, ref_t hole, uint32_t pages)
{
    class_t *class = &heap.tables->classes[grains];
    uint32_t skip = -(hole ? hole : heap.top) % PAGE, slot = grains * GRAIN;

    if (hole)
        pages = smaller(pages, (hole_at(hole)->size - skip) / PAGE);

    ref_t start = carve(hole, skip, pages * PAGE);

    if (!start)
        return false;
    if (!map_slab(start, pages, grains)) {
        block_release(start);
        return false;
    }

    slab_t *slab = slab_of(start);

    slab->freed = slab->used = 0;
    slab->fresh = (distance_t)((ref_to(slab) - start) / slot * slot);
    slab_link(slab, class);
    class->slab_pages = saturated(class->slab_pages + pages);
    return true;
}

OUT_OF_LINE void slab_destroy(const slab_t *slab, class_t *class)
{
    ref_t start = slab_start(ref_to(slab));
    uint32_t pages = used_size(start) / PAGE;

    slab_unlink(slab, class);
    class->slab_pages -= (uint16_t)smaller(class->slab_pages, pages);
    block_release(start);
    unmap_slab(start, pages);
}

/* The class must have an open slab. */
INLINE void *slot_take(class_t *class, uint32_t grains)
{
    slab_t *slab = slab_at(class->open_slabs);
    char *slot = (char *)slab - (slab->freed ? slab->freed : slab->fresh);

    if (slab->freed)
        slab->freed = *(distance_t *)(void *)slot;
    else
        slab->fresh -= (distance_t)(grains * GRAIN);
    slab->used++;
    if (!slab_is_open(slab))
        slab_unlink(slab, class);
    return slot;
}

INLINE void slot_release(ref_t slot, class_t *class)
{
    slab_t *slab = slab_of(slot);

    if (!slab_is_open(slab))
        slab_link(slab, class);
    *(distance_t *)at(slot) = slab->freed;
    slab->freed = (distance_t)(ref_to(slab) - slot);
    if (--slab->used == 0)
        slab_destroy(slab, class);
}

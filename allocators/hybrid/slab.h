/*
 * ---- Slabs: blocks of whole pages, cut into slots that have no tags ----
 *
 *     | tag | slot | slot | slot | slot | ... | slot | odd end | record |
 *           ^ the start of a page
 *
 * Most requests are for a whole number of grains, and then a tag costs a whole grain more. So the
 * common sizes get slabs. A slab is open while it has idle slots, and goes back to the heap when
 * all of them are.
 */
#pragma once

#include "pages.h"

typedef struct {
    ref_t next, previous; /* among the open slabs of its size */
    uint16_t first_idle;  /* as a distance below this record. The others are linked from it */
    uint16_t idle, slots;
    tag_t tag_above;
} slab_t;

/* The newest slab of a size is partly idle. Counting this part of it as lost works best. */
#define IDLE_SHARE 6

INLINE slab_t *slab_at(ref_t record)
{
    return at(record);
}

INLINE slab_t *slab_of(ref_t slot)
{
    return slab_at(slab_end(slot)) - 1;
}

INLINE void slab_link(slab_t *slab, class_t *class)
{
    slab->previous = 0;
    slab->next = class->open_slabs;
    slab_at(slab->next)->previous = ref_to(slab);
    class->open_slabs = ref_to(slab);
}

INLINE void slab_unlink(const slab_t *slab, class_t *class)
{
    slab_at(slab->next)->previous = slab->previous;
    if (slab->previous)
        slab_at(slab->previous)->next = slab->next;
    else
        class->open_slabs = slab->next;
}

/* Longer slabs lose less to records and odd ends, but more to idle slots. Returns pages. */
static uint32_t best_length(uint32_t grains)
{
    uint32_t held = heap.tables->classes[grains].pages + 1U, best = 1, least = UINT32_MAX;

    for (uint32_t pages = 1; pages <= MOST_PAGES && pages * PAGE / IDLE_SHARE < least; pages++) {
        uint32_t room = pages * PAGE - (uint32_t)sizeof(slab_t);
        uint32_t lost_in_each = (uint32_t)sizeof(slab_t) + room % (grains * GRAIN);
        uint32_t lost = held * lost_in_each / pages + pages * PAGE / IDLE_SHARE;

        best = lost < least ? pages : best;
        least = smaller(lost, least);
    }
    return best;
}

/* Opens a new slab in the hole, which must hold a whole page, or else at the top. */
static bool slab_create(uint32_t grains, ref_t hole, uint32_t pages)
{
    class_t *class = &heap.tables->classes[grains];
    ref_t place = hole ? hole : heap.top, start = round_up(place, PAGE);
    uint32_t size = grains * GRAIN;

    if (hole)
        pages = smaller(pages, (hole + hole_at(hole)->size - start) / PAGE);
    if (start / PAGE + pages > MAP_LIMIT || !carve(hole, start - place, pages * PAGE))
        return false;
    if (!map_slab(start, pages, grains)) {
        release_payload(start);
        return false;
    }

    slab_t *slab = slab_of(start);

    slab->first_idle = (uint16_t)(ref_to(slab) - start);
    slab->idle = slab->slots = (uint16_t)(slab->first_idle / size);

    ref_t last = start + (slab->slots - 1U) * size;

    for (ref_t slot = start; slot < last; slot += size)
        *link_of(slot) = slot + size;
    *link_of(last) = 0;
    slab_link(slab, class);
    class->pages = (uint16_t)smaller(class->pages + pages, UINT16_MAX);
    return true;
}

OUT_OF_LINE void slab_destroy(const slab_t *slab, uint32_t grains)
{
    class_t *class = &heap.tables->classes[grains];
    ref_t start = (ref_to(slab) - slab->slots * grains * GRAIN) / PAGE * PAGE;
    uint32_t pages = used_size(start) / PAGE;

    slab_unlink(slab, class);
    class->pages -= (uint16_t)smaller(class->pages, pages);
    release_payload(start);
    unmap_slab(start, pages);
}

INLINE void slot_release(ref_t slot, uint32_t grains)
{
    slab_t *slab = slab_of(slot);

    if (slab->idle) {
        *link_of(slot) = ref_to(slab) - slab->first_idle;
    } else {
        *link_of(slot) = 0;
        slab_link(slab, &heap.tables->classes[grains]);
    }
    slab->first_idle = (uint16_t)(ref_to(slab) - slot);
    if (RARELY(++slab->idle == slab->slots))
        slab_destroy(slab, grains);
}

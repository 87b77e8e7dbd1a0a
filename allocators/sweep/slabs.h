/*
 * ---- Slabs: blocks of one page, cut into slots that have no tags ----
 *
 *     | tag | slot | slot | slot | ... | slot | slab_t |
 *           ^ the start of a page
 *
 * A request of 16 bytes needs 24 with a tag. Where many blocks pay like that, their class gets
 * slabs. A slot is freed to the class's quick list like any block, and only a sweep takes it back
 * to its slab. The page map tells which payloads are slots. It is itself a block of the heap.
 */
#pragma once

#include "holes.h"

#define PAGE 1024

enum { MOST_PAGES = 256 << 10 }; /* to grow the map is to copy it, so higher pages have no slabs */

typedef struct {
    uint32_t next, previous; /* among the slabs of its class that have idle slots */
    uint32_t first_idle;     /* they are linked as on a quick list */
    uint16_t idle;
    tag_t tag_above;
} slab_t;

/* The class of the slot at that place, or 0 if it is no slot. */
INLINE size_t slot_class_at(size_t place)
{
    return heap.page_map[smaller(place / PAGE, heap.last_page)];
}

INLINE slab_t *slab_of(size_t slot)
{
    return (slab_t *)at(slot / PAGE * PAGE + PAGE) - 1;
}

INLINE size_t slots_in_slab(size_t size_class)
{
    return (PAGE - sizeof(slab_t)) / capacity_of_class(size_class);
}

/* Links all its slots, from the start of the page on. */
static void slab_start(size_t page, size_t size_class)
{
    size_t size = capacity_of_class(size_class);
    size_t last = page + (slots_in_slab(size_class) - 1) * size;

    heap.page_map[page / PAGE] = (uint8_t)size_class;
    slab_of(page)->first_idle = slab_of(page)->idle = 0;
    for (size_t slot = page; slot <= last; slot += size) {
        *word_at(slot) = (uint32_t)(slot + size);
        *tag_of(slot + size) = 0; /* see class_of_payload */
    }
    *word_at(last) = 0;
}

INLINE void slab_close(slab_t *slab, size_t size_class)
{
    if (slab->next)
        ((slab_t *)at(slab->next))->previous = slab->previous;
    if (slab->previous)
        ((slab_t *)at(slab->previous))->next = slab->next;
    else
        heap.open_slabs[size_class] = slab->next;
    slab->idle = 0;
    slab->first_idle = 0;
}

INLINE void slab_open(slab_t *slab, size_t size_class)
{
    slab->previous = 0;
    slab->next = heap.open_slabs[size_class];
    heap.open_slabs[size_class] = (uint32_t)place_of(slab);
    if (slab->next)
        ((slab_t *)at(slab->next))->previous = heap.open_slabs[size_class];
}

/* With its last slot, the slab itself is freed. */
INLINE void slot_release(size_t slot, size_t size_class, size_t slots)
{
    slab_t *slab = slab_of(slot);
    size_t page = slot / PAGE * PAGE;

    if (slab->idle == 0)
        slab_open(slab, size_class);
    *word_at(slot) = slab->first_idle;
    slab->first_idle = (uint32_t)slot;
    if (!RARELY(++slab->idle == slots))
        return;
    slab_close(slab, size_class);
    heap.page_map[page / PAGE] = 0;
    release(page, page + PAGE);
}

/*
 * ---- Quick lists: small blocks and slots that were freed, kept as they are for reuse ----
 *
 *     quick[list_for(3, BLOCK)] --> block --> block --> 0          requests of 17 to 22 bytes
 *     quick[list_for(3, SLOT)]  --> slot --> slot --> slot --> 0   23 and 24, if they have slabs
 *
 * To the heap these are all in use, until a flush gives them back. Blocks and slots come in no
 * order that a processor could predict, so nothing here branches on which it has.
 */
#pragma once

#include "slab.h"

typedef enum { BLOCK, SLOT } kind_t;

enum { LARGEST_SMALL = SMALL_LIMIT - GRAIN - sizeof(tag_t) }; /* as a request */

INLINE size_t list_for(size_t grains, size_t kind)
{
    return 2 * grains + kind;
}

INLINE uint32_t grains_of(size_t list)
{
    return (uint32_t)(list / 2);
}

INLINE size_t kind_of(size_t list)
{
    return list % 2;
}

/* A small request gets a slot if that saves a grain, and its size has slabs. */
INLINE size_t list_for_request(size_t request)
{
    size_t as_slot = (request + GRAIN - 1) / GRAIN;
    size_t as_block = (request + sizeof(tag_t) + GRAIN - 1) / GRAIN;
    size_t saved = (as_block - as_slot) & (size_t)(heap.slot_sizes >> as_slot);

    return list_for(as_block, BLOCK) - saved; /* just before it are the slots of a grain less */
}

/* The list that a payload belongs on. For a large block, that is past the last one. */
INLINE size_t list_for_payload(ref_t place)
{
    size_t grains = slot_grains(place), is_slot = grains != 0;

    grains |= tag_number(place) & (is_slot - 1); /* a slot has no tag, so mask off what is there */
    return list_for(grains, is_slot);
}

INLINE void quick_push(ref_t place, size_t list)
{
    ref_t *head = &heap.tables->quick[list], next = *head;

    *head = place;
    *link_of(place) = next;
    heap.cached[kind_of(list)] += grains_of(list);
}

/* The list must not be empty. */
INLINE void *quick_pop(size_t list)
{
    ref_t *head = &heap.tables->quick[list], place = *head;

    *head = *link_of(place);
    heap.cached[kind_of(list)] -= grains_of(list);
    return at(place);
}

/*
 * Holds on to a freed payload, and pushes the one before it. Reading a tag often misses the cache,
 * and later calls would wait for a push that depended on it. None is place 0, on list 0.
 */
INLINE void quick_push_late(ref_t place, size_t list)
{
    ref_t earlier = heap.last_freed;
    uint32_t earlier_list = heap.last_freed_list;

    heap.last_freed = place;
    heap.last_freed_list = (uint32_t)list;
    quick_push(earlier, earlier_list);
}

INLINE void push_last_freed(void)
{
    quick_push_late(0, 0);
}

/* Gives an empty list all the idle slots of an open slab, in one step. */
INLINE void quick_refill(uint32_t grains)
{
    class_t *class = &heap.tables->classes[grains];
    slab_t *slab = slab_at(class->open_slabs);

    heap.tables->quick[list_for(grains, SLOT)] = ref_to(slab) - slab->first_idle;
    heap.cached[SLOT] += slab->idle * grains;
    slab->idle = 0;
    slab_unlink(slab, class);
}

/* ---- A space that is filled from one end, and emptied by copying out what lives ---- */
#pragma once

#include "object.h"

#define FORWARDED UINT32_MAX /* the state of an object that has moved; its link says where to */

typedef struct {
    char *start, *top, *end;
} nursery_t;

static inline bool nursery_init(nursery_t *nursery, size_t limit)
{
    size_t size = limit / GRAIN * GRAIN;

    nursery->start = mem_sbrk((intptr_t)size);
    nursery->top = nursery->start;
    nursery->end = (char *)mem_heap_hi() + 1;
    return nursery->start != (void *)-1;
}

static inline size_t nursery_used(const nursery_t *nursery)
{
    return (size_t)(nursery->top - nursery->start);
}

/* NULL if there is no room. */
static inline void *nursery_take(nursery_t *nursery, size_t size)
{
    if (size > (size_t)(nursery->end - nursery->top))
        return NULL;
    nursery->top += size;
    return nursery->top - size;
}

static inline void nursery_swap(nursery_t *a, nursery_t *b)
{
    nursery_t spare = *a;

    *a = *b;
    *b = spare;
}

/* Returns the copy, and leaves its address in the original. */
static inline object_t *move_object(object_t *object, void *place)
{
    memcpy(place, object, object->size);
    object->state = FORWARDED;
    object->link = link_to(place);
    return place;
}

static inline void nursery_walk(const nursery_t *nursery,
                                void (*visit)(object_t *object, size_t size))
{
    for (object_t *it = (void *)nursery->start; (char *)it < nursery->top; it = object_after(it))
        visit(it, it->size);
}

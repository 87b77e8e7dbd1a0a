/* ---- Marking all that the roots can reach ---- */
#pragma once

#include "object.h"

enum { MARKED = 1 }; /* a bit of the state */

/* Marks an object that is met for the first time, and lists it to have its slots scanned. */
static inline void mark(object_t *object, object_t **to_scan)
{
    if (object && !(object->state & MARKED)) {
        object->state |= MARKED;
        list_push(to_scan, object);
    }
}

static inline void mark_from_roots(void)
{
    object_t *to_scan = NULL;

    for (size_t i = 0; i < GC_ROOTS; i++)
        mark(roots[i], &to_scan);
    while (to_scan) {
        object_t *object = list_pop(&to_scan);

        for (size_t i = 0; i < object->slot_count; i++)
            mark(object->slots[i], &to_scan);
    }
}

/* Returns whether it was marked. */
static inline bool unmark(object_t *object)
{
    bool was_marked = object->state & MARKED;

    object->state &= ~(uint32_t)MARKED;
    return was_marked;
}

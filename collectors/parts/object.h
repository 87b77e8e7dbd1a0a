/*
 * ---- Objects and roots ----
 *
 *     | size | slot count | state | link | slot 0 | slot 1 | ... | data ... |
 *
 * Through `link`, any object can be put on a list. So a collector's work list needs neither
 * recursion nor memory of its own, however long a chain of objects is.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "gc.h"
#include "memlib.h"

struct object {
    uint32_t size, slot_count;
    uint32_t state; /* the collector's, and 0 at first */
    uint32_t link;
    object_t *slots[];
};

enum { GRAIN = sizeof(object_t), LARGEST = 1 << 30 };

static char *heap_start;
static object_t *roots[GC_ROOTS];

static inline void objects_init(void)
{
    heap_start = mem_heap_lo();
    memset(roots, 0, sizeof roots);
}

/* The whole size of such an object, header included. */
static inline size_t size_for(size_t slots, size_t bytes)
{
    return (sizeof(object_t) + slots * sizeof(object_t *) + bytes + GRAIN - 1) / GRAIN * GRAIN;
}

/* Whether the size of such an object would fit its header. */
static inline bool is_possible(size_t slots, size_t bytes)
{
    return slots < LARGEST / sizeof(object_t *) && bytes < LARGEST;
}

/* Sets up a new object with NULL in its slots. Passes on a `place` that is NULL. */
static inline object_t *object_make(void *place, size_t size, size_t slots)
{
    object_t *object = place;

    if (!object)
        return NULL;
    *object = (object_t){.size = (uint32_t)size, .slot_count = (uint32_t)slots};
    memset(object->slots, 0, slots * sizeof(object_t *));
    return object;
}

static inline object_t *object_after(object_t *object)
{
    return (void *)((char *)object + object->size);
}

/* A link counts grains from 1, and 0 is NULL. */
static inline uint32_t link_to(const object_t *object)
{
    if (!object)
        return 0;
    return (uint32_t)(((const char *)object - heap_start) / GRAIN + 1);
}

static inline object_t *linked(uint32_t link)
{
    if (link == 0)
        return NULL;
    return (void *)(heap_start + (size_t)(link - 1) * GRAIN);
}

static inline void list_push(object_t **list, object_t *object)
{
    object->link = link_to(*list);
    *list = object;
}

/* NULL if it is empty. */
static inline object_t *list_pop(object_t **list)
{
    object_t *object = *list;

    if (object)
        *list = linked(object->link);
    return object;
}

void *gc_data(object_t *object)
{
    return &object->slots[object->slot_count];
}

object_t *gc_read(object_t *object, size_t slot)
{
    return object->slots[slot];
}

object_t *gc_root(size_t index)
{
    return roots[index];
}

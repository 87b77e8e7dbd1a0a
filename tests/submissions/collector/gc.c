/*
 * A small generational collector, in which a test plants a fault by defining one of the hooks.
 *
 *     | young | idle young | old | idle old |
 *
 * A minor collection copies the young that live to the end of the old. A full one copies all that
 * live to the idle old space. Each space takes turns with its idle twin, so that a stale pointer
 * leads to no object at all.
 */
#include <string.h>

#include "gc.h"
#include "memlib.h"

#ifndef FIRST_ROOT
#define FIRST_ROOT 0
#endif
#ifndef FIRST_SLOT
#define FIRST_SLOT 0
#endif
#ifndef UPDATES_SHARED /* whether the second pointer to an object follows it when it moves */
#define UPDATES_SHARED true
#endif
#ifndef HAS_BARRIER
#define HAS_BARRIER true
#endif
#ifndef ON_COLLECT
#define ON_COLLECT
#endif
#ifndef ON_COPY
#define ON_COPY
#endif
#ifndef ON_WRITE
#define ON_WRITE
#endif

struct object {
    unsigned size;
    unsigned slot_count : 31;
    unsigned is_remembered : 1;
    object_t *link; /* its copy, once it has moved; until then, the next remembered object */
    object_t *slots[];
};

typedef struct {
    char *start, *top, *end;
} space_t;

static space_t young, idle_young, old, idle_old;
static object_t *roots[GC_ROOTS];
static object_t *remembered; /* the old objects that may point to young ones */

static bool space_init(space_t *space, size_t limit)
{
    space->start = space->top = mem_sbrk(limit / 16 * 16);
    space->end = (char *)mem_heap_hi() + 1;
    return space->start != (char *)-1;
}

static bool has_room(const space_t *space, size_t size)
{
    return size <= (size_t)(space->end - space->top);
}

static bool is_in(const space_t *space, const object_t *object)
{
    return (char *)object >= space->start && (char *)object < space->end;
}

static object_t *take(space_t *space, size_t size)
{
    space->top += size;
    return (object_t *)(space->top - size);
}

bool gc_init(size_t heap_limit)
{
    memset(roots, 0, sizeof roots);
    remembered = NULL;
    return space_init(&young, heap_limit / 20) && space_init(&idle_young, heap_limit / 20) &&
           space_init(&old, heap_limit / 20 * 9) && space_init(&idle_old, heap_limit / 20 * 9);
}

static void start_afresh(space_t *space, space_t *idle)
{
    space_t left = *space;

    *space = *idle;
    space->top = space->start;
    *idle = left;
}

/* Moves the object into the old space, unless it is there. */
static void forward(object_t **place)
{
    object_t *object = *place;

    if (!object || is_in(&old, object))
        return;
    if (object->link) {
        if (UPDATES_SHARED)
            *place = object->link;
        return;
    }

    object_t *copy = memcpy(take(&old, object->size), object, object->size);

    ON_COPY;
    object->link = copy;
    *place = copy;
}

static void forward_slots(object_t *object)
{
    for (size_t i = FIRST_SLOT; i < object->slot_count; i++)
        forward(&object->slots[i]);
}

static void collect(bool is_full)
{
    ON_COLLECT;
    gc_note_collection();
    if (is_full)
        start_afresh(&old, &idle_old);

    char *scan = old.top;

    while (remembered) {
        object_t *object = remembered;

        remembered = object->link;
        object->link = NULL;
        object->is_remembered = false;
        if (!is_full)
            forward_slots(object);
    }
    for (size_t i = FIRST_ROOT; i < GC_ROOTS; i++)
        forward(&roots[i]);
    for (; scan < old.top; scan += ((object_t *)scan)->size)
        forward_slots((object_t *)scan);
    start_afresh(&young, &idle_young);
}

void gc_collect(void)
{
    collect(true);
}

/* No object of the workloads that the tests use is larger than the young space. */
object_t *gc_alloc(size_t slots, size_t bytes)
{
    size_t size = (sizeof(object_t) + slots * sizeof(object_t *) + bytes + 15) / 16 * 16;

    if (!has_room(&young, size))
        collect(!has_room(&old, young.top - young.start));
    if (!has_room(&young, size))
        return NULL;

    object_t *object = memset(take(&young, size), 0, size);

    object->size = size;
    object->slot_count = slots;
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

void gc_write(object_t *object, size_t slot, object_t *target)
{
    ON_WRITE;
    object->slots[slot] = target;
    if (HAS_BARRIER && is_in(&old, object) && !object->is_remembered) {
        object->is_remembered = true;
        object->link = remembered;
        remembered = object;
    }
}

object_t *gc_root(size_t index)
{
    return roots[index];
}

void gc_set_root(size_t index, object_t *object)
{
    roots[index] = object;
}

static void walk(const space_t *space, void (*visit)(object_t *object, size_t size))
{
    for (char *at = space->start; at < space->top; at += ((object_t *)at)->size)
        visit((object_t *)at, ((object_t *)at)->size);
}

void gc_walk(void (*visit)(object_t *object, size_t size))
{
    walk(&young, visit);
    walk(&old, visit);
}

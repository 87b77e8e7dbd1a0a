/*
 * refcount.c - reference counting: an object is freed the moment that nothing points to it.
 *
 *     root --> [1] --> [2] <-- [1] <-- root          [1] --> [1]
 *                                                     ^       |    nothing reaches these two,
 *                                                     `-------'    but their counts are not 0
 *
 * It never stops to trace, and reuses memory at once. But every write pays, one write may free a
 * great deal, and a cycle is never freed.
 */
#include "parts/space.h"

/* An object's state is its count. */
static void drop(object_t *object, object_t **dead)
{
    if (object && --object->state == 0)
        list_push(dead, object);
}

static void assign(object_t **place, object_t *target)
{
    object_t *dead = NULL;

    if (target)
        target->state++; /* first, in case it is what `place` holds already */
    drop(*place, &dead);
    *place = target;
    for (object_t *object; (object = list_pop(&dead)); space_free(object))
        for (size_t i = 0; i < object->slot_count; i++)
            drop(object->slots[i], &dead);
}

static bool keep_all(object_t *object)
{
    (void)object;
    return true;
}

bool gc_init(size_t heap_limit)
{
    objects_init();
    space_init(heap_limit);
    return true;
}

object_t *gc_alloc(size_t slots, size_t bytes)
{
    size_t size = size_for(slots, bytes);
    void *place = is_possible(slots, bytes) ? space_take(size) : NULL;

    if (!place && is_possible(slots, bytes)) {
        space_sweep(keep_all); /* which only merges the free cells */
        place = space_take(size);
    }
    return object_make(place, size, slots);
}

void gc_write(object_t *object, size_t slot, object_t *target)
{
    assign(&object->slots[slot], target);
}

void gc_set_root(size_t index, object_t *object)
{
    assign(&roots[index], object);
}

/* All that counting can free is free already. */
void gc_collect(void)
{
}

void gc_walk(void (*visit)(object_t *object, size_t size))
{
    space_walk(visit);
}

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

/* Takes one from an object's count, which is its state. At 0 it joins the list of the dead. */
static void drop(object_t *object, object_t **dead)
{
    if (!object)
        return;
    object->state--;
    if (object->state == 0)
        list_push(dead, object);
}

/* Stores into a root or a slot, and frees all that this leaves with a count of 0. */
static void assign(object_t **place, object_t *target)
{
    object_t *dead = NULL;

    if (target)
        target->state++; /* first, in case it is what `place` holds already */
    drop(*place, &dead);
    *place = target;
    while (dead) {
        object_t *object = list_pop(&dead);

        for (size_t i = 0; i < object->slot_count; i++)
            drop(object->slots[i], &dead);
        space_free(object);
    }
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
    if (!is_possible(slots, bytes))
        return NULL;

    size_t size = size_for(slots, bytes);
    void *place = space_take(size);

    if (!place) {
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

/*
 * copying.c - two semispaces: when one is full, what lives is copied to the other.
 *
 *     from   | A | B | C | D | E | F |           root --> A --> F --> C
 *     to     | A | F | C |
 *                    ^scan ^top                  the copies not yet scanned are the work list
 *
 * Allocating is an addition, garbage costs nothing, and the heap is never in pieces. But half of it
 * stands idle, and what lives long is copied again and again.
 */
#include "parts/nursery.h"

static nursery_t current, idle;

bool gc_init(size_t heap_limit)
{
    objects_init();
    if (!nursery_init(&current, heap_limit / 2))
        return false;
    return nursery_init(&idle, heap_limit / 2);
}

/* Makes a root or a slot point to the copy of its object, which is made if need be. */
static inline void forward(object_t **place)
{
    object_t *object = *place;

    if (!object)
        return;
    if (object->state == FORWARDED)
        *place = linked(object->link);
    else
        *place = move_object(object, nursery_take(&current, object->size));
}

void gc_collect(void)
{
    gc_note_collection();
    nursery_swap(&current, &idle);
    current.top = current.start;
    for (size_t i = 0; i < GC_ROOTS; i++)
        forward(&roots[i]);
    for (object_t *scan = (void *)current.start; (char *)scan < current.top;
         scan = object_after(scan))
        for (size_t i = 0; i < scan->slot_count; i++)
            forward(&scan->slots[i]);
}

object_t *gc_alloc(size_t slots, size_t bytes)
{
    if (!is_possible(slots, bytes))
        return NULL;

    size_t size = size_for(slots, bytes);
    void *place = nursery_take(&current, size);

    if (!place) {
        gc_collect();
        place = nursery_take(&current, size);
    }
    return object_make(place, size, slots);
}

void gc_write(object_t *object, size_t slot, object_t *target)
{
    object->slots[slot] = target;
}

void gc_set_root(size_t index, object_t *object)
{
    roots[index] = object;
}

void gc_walk(void (*visit)(object_t *object, size_t size))
{
    nursery_walk(&current, visit);
}

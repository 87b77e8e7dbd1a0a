/*
 * mark-sweep.c - when the heap is full, mark what the roots reach and sweep up the rest.
 *
 *     marked    | A* | B | C* | D | E | F* |        root --> A --> F --> C
 *     swept     | A  |free| C  |  free  | F  |
 *
 * Writes are free, cycles are no trouble, and nothing moves. But a sweep visits the whole heap,
 * and the survivors leave it in pieces.
 */
#include "parts/mark.h"
#include "parts/space.h"

bool gc_init(size_t heap_limit)
{
    objects_init();
    space_init(heap_limit);
    return true;
}

void gc_collect(void)
{
    gc_note_collection();
    mark_from_roots();
    space_sweep(unmark);
}

object_t *gc_alloc(size_t slots, size_t bytes)
{
    if (!is_possible(slots, bytes))
        return NULL;

    size_t size = size_for(slots, bytes);
    void *place = space_take(size);

    if (!place) {
        gc_collect();
        place = space_take(size);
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
    space_walk(visit);
}

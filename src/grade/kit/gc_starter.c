/*
 * mm.c - the place to start: a collector that never collects.
 *
 *     | slot count, size | slots ... | data ... | slot count, size | slots ... | data ... |
 *
 * Every workload allocates more than its heap holds, so each one ends when gc_alloc returns NULL.
 * Write gc_collect, have gc_alloc call it when the heap is full, and reuse what it finds.
 */
#include <stdint.h>

#include "gc.h"
#include "memlib.h"

struct object {
    _Alignas(8) uint32_t slot_count;
    uint32_t size;     /* of all of it */
    object_t *slots[]; /* the data follows them */
};

static object_t *roots[GC_ROOTS];
static size_t limit;

bool gc_init(size_t heap_limit)
{
    for (size_t i = 0; i < GC_ROOTS; i++)
        roots[i] = NULL;
    limit = heap_limit;
    return true;
}

void gc_collect(void)
{
    gc_note_collection();
}

object_t *gc_alloc(size_t slots, size_t bytes)
{
    size_t size = (sizeof(object_t) + slots * sizeof(object_t *) + bytes + 7) / 8 * 8;

    if (size > limit - mem_heapsize())
        return NULL;

    object_t *object = mem_sbrk((intptr_t)size);

    if (object == (void *)-1)
        return NULL;
    object->slot_count = (uint32_t)slots;
    object->size = (uint32_t)size;
    for (size_t i = 0; i < slots; i++)
        object->slots[i] = NULL;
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
    object->slots[slot] = target;
}

object_t *gc_root(size_t index)
{
    return roots[index];
}

void gc_set_root(size_t index, object_t *object)
{
    roots[index] = object;
}

void gc_walk(void (*visit)(object_t *object, size_t size))
{
    for (size_t at = 0; at < mem_heapsize();) {
        object_t *object = (void *)((char *)mem_heap_lo() + at);

        visit(object, object->size);
        at += object->size;
    }
}

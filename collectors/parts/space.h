/*
 * ---- A space where objects stay put: the end of the heap, with free lists ----
 *
 *     | object | free | object | object | free ... | not yet taken from mem_sbrk ... |
 *
 * There is a list for each small size, and then for each doubling. Free cells merge in a sweep.
 */
#pragma once

#include "object.h"

#define FREE_CELL UINT32_MAX /* its state */

enum { LISTS = 64, EXACT_LISTS = 32, LEAST_GROWTH = 4096 };

static struct space {
    object_t *start, *end;
    size_t free_bytes; /* with those not yet taken */
    size_t untaken;
    uint64_t lists_in_use;
    object_t *lists[LISTS];
} space;

static inline void space_init(size_t limit)
{
    object_t *start = mem_sbrk(0);
    size_t bytes = limit / GRAIN * GRAIN;

    space = (struct space){.start = start, .end = start, .free_bytes = bytes, .untaken = bytes};
}

static inline size_t list_for(size_t size)
{
    unsigned grains = (unsigned)(size / GRAIN);

    if (grains < EXACT_LISTS)
        return grains;
    return LISTS - (size_t)__builtin_clz(grains);
}

static inline void add_cell(object_t *cell, size_t size)
{
    *cell = (object_t){.size = (uint32_t)size, .state = FREE_CELL};
    list_push(&space.lists[list_for(size)], cell);
    space.lists_in_use |= UINT64_C(1) << list_for(size);
}

static inline void space_free(object_t *object)
{
    space.free_bytes += object->size;
    add_cell(object, object->size);
}

/* Unlinks and returns the first cell of the list that is large enough, or NULL. */
static inline object_t *first_fit(size_t list, size_t size)
{
    object_t *cell = space.lists[list], *previous = NULL;

    for (; cell && cell->size < size; cell = linked(cell->link))
        previous = cell;
    if (!cell)
        return NULL;
    if (previous) {
        previous->link = cell->link;
    } else {
        space.lists[list] = linked(cell->link);
        if (!space.lists[list])
            space.lists_in_use &= ~(UINT64_C(1) << list);
    }
    return cell;
}

/* Any cell of a higher list will do, so its own list is searched only when there is none. */
static inline object_t *take_cell(size_t size)
{
    size_t own = list_for(size);
    uint64_t higher = space.lists_in_use >> own >> 1;

    if (!higher || (space.lists[own] && space.lists[own]->size >= size))
        return first_fit(own, size);
    return first_fit(own + 1 + (size_t)__builtin_ctzll(higher), size);
}

/* Returns a new cell of at least `size` bytes that is on no list, or NULL. */
static inline object_t *grow_space(size_t size)
{
    object_t *cell = space.end;
    size_t growth = size;

    if (size < LEAST_GROWTH && space.untaken >= LEAST_GROWTH)
        growth = LEAST_GROWTH;
    if (growth > space.untaken || mem_sbrk((intptr_t)growth) == (void *)-1)
        return NULL;
    space.untaken -= growth;
    cell->size = (uint32_t)growth;
    space.end = object_after(cell);
    return cell;
}

/* NULL if no cell is large enough, and the space cannot grow. */
static inline void *space_take(size_t size)
{
    object_t *cell = take_cell(size);

    if (!cell)
        cell = grow_space(size);
    if (!cell)
        return NULL;
    if (cell->size > size)
        add_cell((void *)((char *)cell + size), cell->size - size);
    space.free_bytes -= size;
    return cell;
}

/* Frees each object that `keep` turns down, and makes the lists anew from the merged cells. */
static inline void space_sweep(bool (*keep)(object_t *object))
{
    memset(space.lists, 0, sizeof space.lists);
    space.lists_in_use = 0;
    space.free_bytes = space.untaken;
    for (object_t *it = space.start; it < space.end;) {
        object_t *first = it;
        size_t size = 0;
        bool kept = false;

        /* Gather a run of free cells and garbage, and step over the survivor that ends it. */
        while (it < space.end && size < LARGEST && !kept) {
            kept = it->state != FREE_CELL && keep(it);
            if (!kept)
                size += it->size;
            it = object_after(it);
        }
        if (size) {
            first->size = (uint32_t)size;
            space_free(first);
        }
    }
}

static inline void space_walk(void (*visit)(object_t *object, size_t size))
{
    for (object_t *it = space.start; it < space.end; it = object_after(it))
        if (it->state != FREE_CELL)
            visit(it, it->size);
}

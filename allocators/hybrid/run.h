/*
 * ---- New small blocks, which are kept together ----
 *
 *     | small | small | small | the rest of the run ... | large | large |
 *                             ^ run                     ^ run_end
 *
 * The run is a stretch that is set aside for the smallest blocks. Taking from it is an addition,
 * and it keeps them from landing between larger ones, whose holes they would later keep apart. The
 * rest of it has a tag that says in use, with no size.
 */
#pragma once

#include "large.h"

#define RUN_BELOW 256 /* half of the small sizes use the run, which parts them from the others */
#define REPEATS 16    /* a size that is asked for this often in a row will be asked for again */

/* The run must have room. */
INLINE void *take_from_run(uint32_t size)
{
    ref_t block = heap.run;

    *tag_of(block) |= (tag_t)(size / GRAIN << FLAG_BITS);
    heap.run = block + size;
    if (!RARELY(heap.run == heap.run_end))
        set_tag(heap.run, 0, IN_USE);
    return at(block);
}

/* The new run is the smallest hole that will do, or else a little of the top. */
OUT_OF_LINE void *take_from_new_run(uint32_t size)
{
    release_run();

    ref_t hole = find_room(size);
    uint32_t length = hole ? hole_at(hole)->size : heap.end - heap.top;

    if (length < size)
        length = a_little();
    length = smaller(length, LITTLE_LIMIT);
    length -= length % size; /* so that nothing is left over if they are all of this size */

    ref_t start = length ? take(hole, length) : 0;

    if (!start)
        return allocate_best_fit(size);
    heap.run = start;
    heap.run_end = start + length;
    set_tag(start, 0, IN_USE);
    return take_from_run(size);
}

/* Carves up to `count` blocks in one step, returns the first, and caches the others. */
OUT_OF_LINE void *allocate_several(uint32_t size, uint32_t count)
{
    ref_t hole = find_room(size);

    if (hole)
        count = smaller(count, hole_at(hole)->size / size);

    ref_t first = take(hole, count * size);

    if (!first)
        return allocate_best_fit(size);
    for (ref_t block = first + (count - 1) * size; block > first; block -= size) {
        set_tag(block, size / GRAIN, IN_USE);
        quick_push(block, list_for(size / GRAIN, BLOCK));
    }
    set_tag(first, size / GRAIN, IN_USE);
    return at(first);
}

/* A block that is too large for the run is placed like a large one, unless its size repeats. */
OUT_OF_LINE void *allocate_medium(uint32_t size)
{
    heap.repeats = (uint16_t)((heap.repeats + 1) * (size == heap.last_size));
    heap.last_size = (uint16_t)size;
    if (RARELY(heap.repeats > REPEATS))
        return allocate_several(size, smaller(heap.repeats / REPEATS + 1U, REPEATS));
    return allocate_large(size);
}

/* A small block from the heap: in a hole of just its size if there is one, else from the run. */
INLINE void *new_block(uint32_t grains)
{
    uint32_t size = grains * GRAIN;

    if (size >= RUN_BELOW)
        return allocate_medium(size);
    if (heap.full_bins[0] >> grains & 1) {
        ref_t hole = hole_pop(grains);

        *tag_of(hole + size) &= (tag_t)~BELOW_FREE;
        set_tag(hole, grains, IN_USE);
        return at(hole);
    }
    if (RARELY(heap.run + size > heap.run_end))
        return take_from_new_run(size);
    return take_from_run(size);
}

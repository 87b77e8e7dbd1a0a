/*
 * ---- The run: a stretch that is set aside for small blocks ----
 *
 *     | small | small | small | the rest of the run ... | large | large |
 *                             ^ run                     ^ run_end
 *
 * Taking from it is an addition, and it keeps small blocks from landing between large ones, whose
 * holes they would later keep apart. The rest of it has a tag that says in use, with no size.
 */
#pragma once

#include "quick.h"

#define RUN_SHARE 256 /* a run at the top is this part of the heap */
#define RUN_LIMIT 1024

/* A request is large if it is this many bytes, and this part of the heap. */
#define LARGE_REQUEST 4096
#define LARGE_SHARE 512

static void run_retire(void)
{
    if (heap.run < heap.run_end)
        block_release(mark_used(heap.run, heap.run_end - heap.run, *tag_of(heap.run) & BELOW_FREE));
    heap.run = heap.run_end = 0;
}

/* Gives back all that the allocator itself holds, and moves its tables out of the way. */
OUT_OF_LINE void tidy(void)
{
    run_retire();
    flush();
    heap.tables = slide_down(heap.tables);
    if (heap.pages_mapped)
        heap.page_map = slide_down(heap.page_map);
}

/* A hole for `size` bytes, if need be after a flush. 0 means the top. */
INLINE ref_t find_room(uint32_t size)
{
    ref_t hole = hole_find(size);

    /* Even one cached block may stand between two holes that would serve a large request. */
    if (hole || !flush_is_due(size, size > LARGE_REQUEST + heap.end / LARGE_SHARE))
        return hole;
    if (size < PAGE)
        flush();
    else
        tidy();
    return hole_find(size);
}

OUT_OF_LINE bool run_start(uint32_t size)
{
    run_retire();

    ref_t hole = find_room(size);
    uint32_t length = hole ? hole_at(hole)->size : heap.end - heap.top;

    if (length < size)
        length = round_up(heap.end / RUN_SHARE, GRAIN);
    length = smaller(length, RUN_LIMIT) < size ? size : smaller(length, RUN_LIMIT);
    if (!(heap.run = carve(hole, 0, length)))
        return false;
    heap.run_end = heap.run + length;
    *tag_of(heap.run) = IN_USE;
    return true;
}

INLINE bool run_holds(uint32_t grains)
{
    return heap.run + grains * GRAIN <= heap.run_end;
}

INLINE ref_t run_carve(uint32_t grains)
{
    ref_t block = heap.run;

    *tag_of(block) |= (tag_t)(grains << FLAG_BITS);
    heap.run += grains * GRAIN;
    if (heap.run < heap.run_end)
        *tag_of(heap.run) = IN_USE;
    return block;
}

/*
 * ---- When to flush ----
 *
 * A flush takes time, and cached blocks take room. So the lists are left alone until one of these:
 *
 *     the heap is about to grow, and they hold more than a little     half of the blocks go
 *     the heap is about to grow by a lot, or cannot grow              everything goes
 *     they are overfull, holding a lot more, and a request comes      everything goes
 *     they are overfull, and LATE_FREES more frees have come          everything goes
 */
#pragma once

#include "flush.h"

/* A little is what a heap can spare: a few blocks and 0.4%. A larger flush is no more efficient. */
#define LITTLE_SHARE 256
#define LITTLE_BYTES 256
#define LITTLE_LIMIT 4096

/* A lot is what would show in its utilization: two pages and 1.6%. */
#define LOT_SHARE 64
#define LOT_BYTES 2048

/* These two bound the lists, and so the work of any one call, however large the heap is. */
#define LOT_LIMIT 65536
#define LATE_FREES 16384

#define KEPT_PERCENT 50 /* of the cached blocks, by a routine flush: many are soon wanted again */

INLINE uint32_t a_little(void)
{
    return smaller(LITTLE_BYTES + heap.end / LITTLE_SHARE, LITTLE_LIMIT);
}

INLINE uint32_t a_lot(void)
{
    return smaller(LOT_BYTES + heap.end / LOT_SHARE, LOT_LIMIT);
}

/* Frees what is left of the run; see run.h. */
INLINE void release_run(void)
{
    if (heap.run < heap.run_end)
        release(heap.run, heap.run_end - heap.run);
    heap.run = heap.run_end = 0;
}

/* Moves one of our own tables down over a hole, which may then merge with one above it. */
static void *slide_down(void *table)
{
    ref_t block = block_of(ref_to(table));
    uint32_t size = used_size(block);
    ref_t start = absorb_below(block);

    if (start == block)
        return table;
    memmove(at(start), at(block), size - sizeof(tag_t));
    if (table == heap.tables)
        heap.bins = ((tables_t *)at(start))->bins;
    free_stretch(start + size, absorb_above(block + size));
    return at(mark_used(start, size, 0));
}

/* For a large request: even one small block may stand between two holes that would serve it. */
OUT_OF_LINE void flush_everything(void)
{
    release_run();
    flush_blocks(0);
    flush_slots();
    heap.tables = slide_down(heap.tables);
    if (heap.pages_mapped)
        heap.page_map = slide_down(heap.page_map);
}

/* For when no hole has `size` bytes. Returns whether there may now be one. */
INLINE bool make_room(uint32_t size)
{
    if (heap.top + size <= heap.end)
        return false;
    if (size > a_lot()) {
        flush_everything();
        return true;
    }
    if (heap.cached[BLOCK] <= a_little() / GRAIN)
        return false;
    release_run();
    flush_blocks(heap.cached[BLOCK] * KEPT_PERCENT / 100);
    return true;
}

/* A hole of at least `size` bytes, if need be after a flush; or 0, which stands for the top. */
INLINE ref_t find_room(uint32_t size)
{
    ref_t hole = good_fit(size);

    if (!hole && make_room(size))
        return good_fit(size);
    return hole;
}

INLINE bool lists_are_overfull(void)
{
    return heap.cached[BLOCK] > heap.most_cached || heap.cached[SLOT] > heap.most_cached;
}

/* Lets requests use the lists again. The heap may have grown, so they may be overfull no longer. */
OUT_OF_LINE void reopen_lists(void)
{
    heap.most_cached = (LITTLE_LIMIT + a_lot()) / GRAIN;
    if (lists_are_overfull()) {
        flush_blocks(0);
        flush_slots();
    }
    heap.quick_limit = LARGEST_SMALL;
    heap.late_frees = LATE_FREES;
}

/*
 * After a great many frees, what is cached is strewn among large holes, and would keep them apart
 * if it were reused. So the lists close to requests. Frees go on, as more make a better flush.
 */
INLINE void close_lists_if_overfull(size_t kind)
{
    if (RARELY(heap.cached[kind] > heap.most_cached)) {
        heap.quick_limit = 0;
        if (RARELY(--heap.late_frees == 0))
            reopen_lists();
    }
}

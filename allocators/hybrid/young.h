/*
 * ---- A young heap, which has no tables ----
 *
 * The tables would be a large part of a heap that has two or three blocks. So until it has had
 * many at once, a heap has one bin, and in place of quick lists only the last small block freed.
 */
#pragma once

#include "room.h"

#define YOUNG_BLOCKS 24 /* with this few blocks, one search sees about all of the holes */

/* If there is no room for them, the heap stays young. */
OUT_OF_LINE void make_tables(void)
{
    uint32_t size = size_for(sizeof(tables_t));
    ref_t place = carve(best_fit(size), 0, size), hole = heap.bins[0];

    if (!place)
        return;
    heap.tables = memset(at(place), 0, sizeof(tables_t));
    heap.bins = heap.tables->bins;
    heap.last_bin = BINS - 1;
    heap.full_bins[0] = 0;
    for (ref_t next; hole; hole = next) {
        next = hole_at(hole)->next;
        hole_add(hole, hole_at(hole)->size);
    }
    heap.lists = LISTS;
    reopen_lists();
}

/* Frees a block at once. The count means nothing when the heap is no longer young. */
INLINE void free_block(ref_t payload)
{
    ref_t block = block_of(payload);

    heap.young_blocks--;
    release(block, used_size(block));
}

/* A small block is kept for the next request, unless it touches a large hole. */
INLINE bool is_worth_keeping(ref_t place)
{
    return tag_number(place) < SMALL_GRAINS && !heap.last_freed &&
           room_below(place) < SMALL_LIMIT / 2;
}

OUT_OF_LINE void *allocate_young_best_fit(uint32_t size)
{
    if (heap.last_freed)
        free_block(heap.last_freed);
    heap.last_freed = 0;
    if (heap.young_blocks >= YOUNG_BLOCKS)
        make_tables();

    ref_t block = take(best_fit(size), size);

    if (!block)
        return NULL;
    heap.young_blocks++;
    return at(mark_used(block, size, 0));
}

INLINE void *allocate_young(uint32_t size)
{
    ref_t kept = heap.last_freed;

    if (kept && tag_number(kept) * GRAIN == size) {
        heap.last_freed = 0;
        return at(kept);
    }

    ref_t top = heap.top;

    if (kept || heap.full_bins[0] || top + size > heap.end || heap.young_blocks >= YOUNG_BLOCKS)
        return allocate_young_best_fit(size);
    heap.young_blocks++;
    set_top(top + size);
    return at(mark_used(top, size, 0));
}

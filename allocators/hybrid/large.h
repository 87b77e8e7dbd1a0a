/*
 * ---- Large blocks, and all the blocks of a young heap ----
 *
 * The tables would be a tenth of a heap that has two or three blocks. So until it has had more
 * than YOUNG_BLOCKS at once, a heap has one bin, and for quick lists one spare block.
 */
#pragma once

#include "run.h"

#define YOUNG_BLOCKS 24

static void come_of_age(void)
{
    uint32_t size = size_for(sizeof(tables_t));
    ref_t place = carve(hole_find(size), 0, size), hole = heap.bins[0];

    if (!place)
        return;
    heap.tables = memset(at(place), 0, sizeof(tables_t));
    heap.bins = heap.tables->bins;
    heap.last_bin = BINS - 1;
    heap.full_bins = heap.listed_bytes = 0;
    for (ref_t next; hole; hole = next) {
        next = hole_at(hole)->next;
        hole_add(hole, hole_at(hole)->size);
    }
    for (uint32_t request = 2; request <= LARGEST_QUICK; request += 2)
        *route_of(request) = (uint8_t)block_list(size_for(request) / GRAIN);
    heap.quick_room = QUICK_LIMIT;
    flush();
}

OUT_OF_LINE void free_block(ref_t payload)
{
    heap.young_blocks--;
    block_release(block_of(payload));
}

/* A block that touches a large hole is better merged with it. */
INLINE void free_young(ref_t block)
{
    if (heap.spare || room_below(block) > LARGEST_QUICK)
        free_block(block);
    else
        heap.spare = block;
}

OUT_OF_LINE void *allocate_best_fit(uint32_t size)
{
    if (heap.spare) {
        free_block(heap.spare);
        heap.spare = 0;
    }
    if (!heap.tables && ++heap.young_blocks > YOUNG_BLOCKS)
        come_of_age();

    ref_t payload = carve(find_room(size), 0, size);

    if (!payload && heap.tables) {
        tidy();
        payload = carve(hole_find(size), 0, size);
    }
    heap.young_blocks -= !payload;
    return payload ? at(payload) : NULL;
}

INLINE void *allocate_large(uint32_t size)
{
    ref_t spare = heap.spare;

    if (spare && tagged_grains(spare) * GRAIN == size) {
        heap.spare = 0;
        return at(spare);
    }
    if (spare || heap.full_bins || heap.top + size > heap.end || heap.young_blocks == YOUNG_BLOCKS)
        return allocate_best_fit(size);
    heap.young_blocks++;
    return at(carve_top(0, size));
}

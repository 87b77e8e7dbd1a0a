/*
 * ---- A small request whose quick list is empty ----
 *
 *     for a slot     an open slab -> a new slab in a hole -> a tagged block, if holes abound
 *                                                         -> a new slab at the top
 *     for a block    a hole of just that size -> the run -> a new run
 */
#pragma once

#include "large.h"

/* A size gets slabs once its tags have cost this many bytes, and this part of the heap. */
#define SLAB_WORTH 256
#define SLAB_WORTH_SHARE 2048

#define BATCH_SHARE 256 /* a common size is carved this part of its number at a time */
#define HOLES_SHARE 16  /* holes abound when they are this part of the heap */

/* A batch keeps blocks of one size together, and they tend to be freed together. */
OUT_OF_LINE void *carve_batch(uint32_t grains)
{
    if (!run_holds(grains) && !run_start(grains * GRAIN))
        return allocate_best_fit(grains * GRAIN);

    class_t *class = &heap.tables->classes[grains];
    uint32_t wanted = smaller(class->blocks / BATCH_SHARE, (uint32_t)heap.quick_room), count = 0;
    ref_t first = run_carve(grains), *link = &heap.tables->quick[block_list(grains)], rest = *link;

    for (; count < wanted && run_holds(grains); count++) {
        *link = run_carve(grains);
        link = at(*link);
    }
    *link = rest;
    heap.quick_room -= (int32_t)count;
    class->blocks = (uint16_t)smaller(class->blocks + count, INT16_MAX);
    return at(first);
}

OUT_OF_LINE void *fill_hole(uint32_t grains)
{
    ref_t hole = heap.bins[grains];

    hole_remove(hole, grains * GRAIN);
    *tag_of(hole + grains * GRAIN) &= (tag_t)~BELOW_FREE;
    return at(mark_used(hole, grains * GRAIN, 0));
}

INLINE void *new_block(uint32_t grains)
{
    bool is_common = heap.tables->classes[grains].blocks++ >= BATCH_SHARE;

    if (heap.full_bins >> grains & 1)
        return fill_hole(grains);
    return is_common || !run_holds(grains) ? carve_batch(grains) : at(run_carve(grains));
}

/* Any hole of two pages has a whole one in it. */
static ref_t hole_for_slab(uint32_t pages)
{
    ref_t hole = hole_find(pages * PAGE);

    return hole && round_up(hole, PAGE) + PAGE <= hole + hole_at(hole)->size ? hole
                                                                             : hole_find(2 * PAGE);
}

/* A new slab would grow the heap, while holes that are too short for one stood empty. */
INLINE bool should_fill_holes(uint32_t grains)
{
    return heap.listed_bytes > heap.end / HOLES_SHARE && !(heap.full_bins >> bin_for(2 * PAGE)) &&
           (run_holds(grains) || heap.full_bins >> grains);
}

OUT_OF_LINE bool open_slab(uint32_t grains)
{
    uint32_t pages = best_length(grains);
    ref_t hole = hole_for_slab(pages);

    if (!hole && flush_is_due(pages * PAGE, false)) {
        flush();
        if (heap.tables->classes[grains].open_slabs)
            return true;
        hole = hole_for_slab(pages);
    }
    return (hole ? hole : heap.top) / PAGE + MOST_PAGES < MAP_LIMIT &&
           slab_create(grains, hole, pages);
}

OUT_OF_LINE void *allocate_with_no_slab(uint32_t request, uint32_t grains)
{
    uint32_t tagged = size_for(request) / GRAIN;
    ref_t *list = &heap.tables->quick[block_list(tagged)];

    if (*list)
        return at(quick_pop(list));
    if (should_fill_holes(tagged) || !open_slab(grains))
        return new_block(tagged);
    return slot_take(&heap.tables->classes[grains], grains);
}

OUT_OF_LINE void *allocate_slot(uint32_t request, uint32_t grains)
{
    class_t *class = &heap.tables->classes[grains];

    return class->open_slabs ? slot_take(class, grains) : allocate_with_no_slab(request, grains);
}

/* The smallest blocks count as snug too, since they would be dust once freed. */
OUT_OF_LINE void *allocate_block(uint32_t request, uint32_t grains)
{
    uint32_t bare = (request + GRAIN - 1) / GRAIN,
             snug = bare < grains || bare * GRAIN < SMALLEST_HOLE;
    class_t *class = &heap.tables->classes[bare];

    class->snug_blocks +=
        (uint16_t)(snug * (1U + heap.tables->classes[grains].blocks / BATCH_SHARE));
    if (class->snug_blocks * GRAIN > SLAB_WORTH + heap.end / SLAB_WORTH_SHARE && !has_slabs(bare)) {
        for (uint32_t size = bare * GRAIN < SMALLEST_HOLE ? 2 : bare * GRAIN; size <= bare * GRAIN;
             size += 2)
            *route_of(size) = (uint8_t)slot_list(bare);
        class->slab_pages = 0;
    }
    return new_block(grains);
}

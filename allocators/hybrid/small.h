/*
 * ---- A small request whose quick list is empty ----
 *
 *     for a block   a hole of just that size -> the run -> a new run
 *     for a slot    an open slab -> a cached block, or one in a short hole -> a new slab
 *
 * Every size starts with blocks. A slab for a rare size would stand mostly idle, so a size gets
 * slabs only when its tags have cost enough.
 */
#pragma once

#include "run.h"

#define SLAB_WORTH 256 /* in bytes. Less gives slabs to rare sizes, and more leaves many tags */
#define CHEAP_TAG 8    /* in grains. From this size up, a tag costs at most an eighth */

/* A hole with a whole page in it, or 0. Any hole of two pages has one. */
static ref_t hole_for_slab(uint32_t pages)
{
    ref_t hole = good_fit(pages * PAGE);

    if (hole && round_up(hole, PAGE) + PAGE <= hole + hole_at(hole)->size)
        return hole;
    return good_fit(2 * PAGE);
}

/* Returns false if there is no room for one. */
static bool open_slab(uint32_t grains)
{
    uint32_t pages = best_length(grains);
    ref_t hole = hole_for_slab(pages);

    if (!hole && make_room(PAGE))
        hole = hole_for_slab(pages);
    return slab_create(grains, hole, pages);
}

/*
 * Holes that are too short for a slab would stand empty while new slabs grew the heap. A block can
 * fill one, but its tag stays, so that is for large sizes, and for those that have few slabs.
 */
INLINE bool should_fill_hole(uint32_t grains)
{
    uint32_t as_block = grains + 1, bin = next_full_bin(as_block);

    if (bin == as_block)
        return true;
    return bin < bin_for(PAGE) &&
           (as_block >= CHEAP_TAG || heap.tables->classes[grains].pages < MOST_PAGES);
}

OUT_OF_LINE void *allocate_with_no_slab(uint32_t grains)
{
    uint32_t as_block = grains + 1;

    push_last_freed(); /* now, or a flush might push it on the list that is to be refilled */
    if (heap.tables->quick[list_for(grains, SLOT)])
        return quick_pop(list_for(grains, SLOT));
    if (heap.tables->quick[list_for(as_block, BLOCK)])
        return quick_pop(list_for(as_block, BLOCK));
    if (should_fill_hole(grains) || !open_slab(grains))
        return new_block(as_block);
    quick_refill(grains);
    return quick_pop(list_for(grains, SLOT));
}

OUT_OF_LINE void *allocate_slot(uint32_t grains)
{
    if (!heap.tables->classes[grains].open_slabs)
        return allocate_with_no_slab(grains);
    quick_refill(grains);
    return quick_pop(list_for(grains, SLOT));
}

/* It counts the requests that a slot would have served with a grain less. */
OUT_OF_LINE void *allocate_block(uint32_t request, uint32_t grains)
{
    uint32_t as_slot = smaller(grains, SLOT_GRAINS) - 1;
    class_t *class = &heap.tables->classes[as_slot];

    class->demand = (uint16_t)(class->demand + (request <= as_slot * GRAIN));
    if (class->demand > (SLAB_WORTH + negligible_bytes()) / GRAIN)
        heap.slot_sizes |= UINT64_C(1) << as_slot;
    return new_block(grains);
}

/* ---- Walking and checking a heap of tagged blocks ---- */
#pragma once

#include "tagged_heap.h"

/* The same for every strategy that has tagged blocks. */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (block_t *block = lowest_block; block_size(block); block = block_above(block)) {
        void *payload = block_payload(block);

        if (block_is_free(block))
            visit(block, block_size(block), NULL, 0);
        else
            visit(block, block_size(block), payload, capacity_of(payload));
    }
}

static bool block_check(block_t *block, size_t min_block)
{
    size_t size = block_size(block);

    if (!holds(size >= min_block && size % ALIGNMENT == 0, "a size is aligned and not too small",
               block))
        return false;
    if (!holds(heap_contains(block_payload(block), size), "a block ends inside the heap", block))
        return false;

    block_t *above = block_above(block);
    tag_t footer = block->header & ~(tag_t)BELOW_IS_FREE;
    bool is_free = block_is_free(block);
    bool has_footer = is_free || POLICY_FOOTERS == FOOTERS_ALL;
    bool all_merged = POLICY_COALESCE == COALESCE_IMMEDIATE ||
                      (POLICY_COALESCE == COALESCE_DEFERRED && !merging_is_due);

    if (has_footer &&
        !holds(*footer_below(above) == footer, "the footer matches the header", block))
        return false;
    if (!holds(below_is_free(above) == is_free, "the block above knows if this is free", block))
        return false;
    if (all_merged && is_free)
        return holds(!block_is_free(above), "free neighbours are merged", block);
    return true;
}

/* Checks every block's tags. Adds the number of free blocks to `free_count`. */
static bool tagged_heap_check(size_t min_block, size_t *free_count)
{
    block_t *block = lowest_block, *end = block_of(heap_end());
    bool bookmark_seen = bookmark == end || POLICY_FIT != FIT_NEXT;

    for (; block != end; block = block_above(block)) {
        if (!block_check(block, min_block))
            return false;
        if (block_is_free(block))
            *free_count += 1;
        if (block == bookmark)
            bookmark_seen = true;
    }
    if (!holds(!below_is_free(lowest_block), "nothing is free below the heap", lowest_block))
        return false;
    if (!holds(!block_is_free(end) && !block_size(end), "the heap has its end marker", end))
        return false;
    return holds(bookmark_seen, "the bookmark is on a block", bookmark);
}

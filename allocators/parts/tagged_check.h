/* ---- Walking and checking a heap of tagged blocks ---- */
#pragma once

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (block_t *block = lowest_block; block_size(block); block = block_above(block)) {
        void *payload = block_is_free(block) ? NULL : block_payload(block);

        visit(block, block_size(block), payload, payload ? capacity_of(payload) : 0);
    }
}

static bool block_check(block_t *block)
{
    size_t size = block_size(block);

    if (!holds(size >= MIN_BLOCK && size % ALIGNMENT == 0, "a size is aligned and not too small",
               block) ||
        !holds(heap_contains(block_payload(block), size), "a block ends inside the heap", block))
        return false;

    block_t *above = block_above(block);
    bool is_free = block_is_free(block), has_footer = is_free || POLICY_FOOTERS == FOOTERS_ALL;
    bool all_merged = POLICY_COALESCE == COALESCE_IMMEDIATE ||
                      (POLICY_COALESCE == COALESCE_DEFERRED && !merging_is_due);

    return holds(!has_footer || *footer_below(above) == (block->header & ~(tag_t)BELOW_IS_FREE),
                 "the footer matches the header", block) &&
           holds(below_is_free(above) == is_free, "the block above knows if this is free", block) &&
           holds(!all_merged || !is_free || !block_is_free(above), "free neighbours are merged",
                 block);
}

bool mm_checkheap(int line)
{
    block_t *block = lowest_block, *end = block_of(heap_end());
    size_t free_blocks = 0;
    bool bookmark_seen = bookmark == end || POLICY_FIT != FIT_NEXT;

    (void)line;
    for (; block != end; block = block_above(block)) {
        if (!block_check(block))
            return false;
        free_blocks += block_is_free(block);
        bookmark_seen |= block == bookmark;
    }
    return holds(!below_is_free(lowest_block), "nothing is free below the heap", lowest_block) &&
           holds(!block_is_free(end) && !block_size(end), "the heap has its end marker", end) &&
           holds(bookmark_seen, "the bookmark is on a block", bookmark) &&
           free_set_check(free_blocks);
}

/* ---- Choosing a block ---- */
#pragma once

#include "block.h"

/* Of two blocks that fit, whether the policy prefers the one that it met later. */
static inline bool is_better(const block_t *later, const block_t *earlier)
{
    if (POLICY_FIT == FIT_BEST)
        return block_size(later) < block_size(earlier);
    if (POLICY_FIT == FIT_WORST)
        return block_size(later) > block_size(earlier);
    return false;
}

/*
 * Shows the fit policy one free block of a search for `size` bytes. It keeps its choice so far in
 * `*choice`, which starts as NULL, and returns true when the search can stop.
 */
static inline bool consider(block_t *block, size_t size, block_t **choice)
{
    if (block_size(block) < size)
        return false;
    if (!*choice || is_better(block, *choice))
        *choice = block;
    if (POLICY_FIT == FIT_BEST)
        return block_size(block) == size;
    return POLICY_FIT != FIT_WORST;
}

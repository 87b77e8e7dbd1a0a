/* ---- Choosing a block ---- */
#pragma once

#include "block.h"

/*
 * Shows the fit policy one free block of a search for `size` bytes. It keeps its choice so far in
 * `*choice`, which starts as NULL, and returns true when the search can stop.
 */
static inline bool consider(block_t *block, size_t size, block_t **choice)
{
    if (block_size(block) < size)
        return false;
    if (!*choice || (POLICY_FIT == FIT_BEST && block_size(block) < block_size(*choice)) ||
        (POLICY_FIT == FIT_WORST && block_size(block) > block_size(*choice)))
        *choice = block;
    if (POLICY_FIT == FIT_BEST)
        return block_size(block) == size;
    return POLICY_FIT != FIT_WORST;
}

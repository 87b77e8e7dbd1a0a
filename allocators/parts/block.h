/*
 * ---- Blocks with boundary tags ----
 *
 *     in use:  | header | payload ...            | footer |    no footer with --footers free
 *     free:    | header | links, if any | ...    | footer |
 *                       ^ aligned
 *
 * A tag is 4 bytes: the block's size, tags included, and flags in the bits that alignment leaves
 * zero. The footer lets the block above find this one. It is needed only to merge with a free
 * block, so a flag in the header above can stand in for the footer of one in use.
 */
#pragma once

#include "heap.h"
#include "policy.h"

typedef uint32_t tag_t;

enum { IN_USE = 1, BELOW_IS_FREE = 2, FLAG_BITS = 7 };

typedef struct {
    tag_t header;
} block_t;

/* The smallest block that has room, when it is free, for both tags and a strategy's links. */
#define SMALLEST_BLOCK(link_bytes)                                                                 \
    ((2 * sizeof(tag_t) + (link_bytes) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT)

static inline size_t tag_size(tag_t tag)
{
    return tag & ~(tag_t)FLAG_BITS;
}

static inline size_t block_size(const block_t *block)
{
    return tag_size(block->header);
}

static inline bool block_is_free(const block_t *block)
{
    return !(block->header & IN_USE);
}

static inline void *block_payload(block_t *block)
{
    return block + 1;
}

static inline block_t *block_of(void *payload)
{
    return (block_t *)payload - 1;
}

static inline block_t *block_at(block_t *block, size_t offset)
{
    return (void *)((char *)block + offset);
}

static inline block_t *block_above(block_t *block)
{
    return block_at(block, block_size(block));
}

static inline tag_t *footer_below(block_t *block)
{
    return (tag_t *)block - 1;
}

static inline bool below_is_free(block_t *block)
{
    if (POLICY_FOOTERS == FOOTERS_ALL)
        return !(*footer_below(block) & IN_USE);
    return block->header & BELOW_IS_FREE;
}

/* Only for a block below that has a footer. */
static inline block_t *block_below(block_t *block)
{
    return (void *)((char *)block - tag_size(*footer_below(block)));
}

/* The bytes of a block in use that are not payload. */
static inline size_t block_overhead(void)
{
    return POLICY_FOOTERS == FOOTERS_ALL ? 2 * sizeof(tag_t) : sizeof(tag_t);
}

/* The size of the block that a request needs. */
static inline size_t block_size_for(size_t request, size_t min_block)
{
    return larger(round_up(request + block_overhead(), ALIGNMENT), min_block);
}

/* The most that a payload in use can hold. */
static inline size_t capacity_of(void *payload)
{
    return block_size(block_of(payload)) - block_overhead();
}

/* For list.h, which knows a free block only by its payload. */
static inline size_t size_around(void *payload)
{
    return block_size(block_of(payload));
}

/* Writes every tag that describes the block. */
static inline void block_set(block_t *block, size_t size, bool in_use)
{
    tag_t tag = (tag_t)size | (in_use ? IN_USE : 0);
    block_t *above = block_at(block, size);

    block->header = tag | (block->header & BELOW_IS_FREE);
    if (!in_use || POLICY_FOOTERS == FOOTERS_ALL)
        *footer_below(above) = tag;
    if (POLICY_FOOTERS == FOOTERS_FREE)
        above->header = (above->header & ~(tag_t)BELOW_IS_FREE) | (in_use ? 0 : BELOW_IS_FREE);
}

/*
 * ---- Blocks, with tags of two bytes ----
 *
 *     in use  | tag | payload ...                               |
 *     huge    | tag | size    tag | payload ...                 |
 *     hole    | tag | next | previous | size | ... | footer |   |
 *                   ^ a block's place, which is aligned         ^ the next block's tag
 *
 * A tag holds two flags and the size in grains. A size that is too much for it goes in an extra
 * grain. A hole of one 8-byte grain has room only for its footer: it is dust, which is on no list
 * and waits to merge.
 */
#pragma once

#include "state.h"

typedef uint16_t __attribute__((may_alias)) tag_t;

typedef struct {
    ref_t next, previous;
    uint32_t size;
} hole_t;

enum { IN_USE = 1, BELOW_FREE = 2, FLAG_BITS = 2 };
enum { HUGE_GRAINS = UINT16_MAX >> FLAG_BITS, HUGE_SIZE = HUGE_GRAINS * GRAIN, SMALLEST_HOLE = 16 };

INLINE tag_t *tag_of(ref_t block)
{
    return (tag_t *)at(block) - 1;
}

INLINE uint32_t tagged_grains(ref_t block)
{
    return *tag_of(block) >> FLAG_BITS;
}

INLINE uint32_t *footer_below(ref_t block)
{
    return (uint32_t *)at(block) - 2;
}

INLINE hole_t *hole_at(ref_t block)
{
    return at(block);
}

INLINE uint32_t size_for(uint32_t request)
{
    uint32_t size = round_up(request + (uint32_t)sizeof(tag_t), GRAIN);

    return size < HUGE_SIZE ? size : size + GRAIN;
}

/* How far into a block of this size its payload starts. */
INLINE uint32_t prefix_of(uint32_t size)
{
    return size < HUGE_SIZE ? 0 : GRAIN;
}

INLINE uint32_t capacity_of(uint32_t size)
{
    return size - prefix_of(size) - (uint32_t)sizeof(tag_t);
}

INLINE ref_t block_of(ref_t payload)
{
    return tagged_grains(payload) == HUGE_GRAINS ? payload - GRAIN : payload;
}

INLINE uint32_t used_size(ref_t block)
{
    return tagged_grains(block) == HUGE_GRAINS ? *(uint32_t *)at(block)
                                               : tagged_grains(block) * GRAIN;
}

/* A hole's tag gives its size only if it is dust. */
INLINE uint32_t hole_size(ref_t hole)
{
    return (int)GRAIN < SMALLEST_HOLE && *tag_of(hole) ? GRAIN : hole_at(hole)->size;
}

/* The size of the hole just below a block, or 0. */
INLINE uint32_t room_below(ref_t block)
{
    return *tag_of(block) & BELOW_FREE ? *footer_below(block) : 0;
}

/* Returns the payload. `below` is BELOW_FREE or 0. */
INLINE ref_t mark_used(ref_t block, uint32_t size, unsigned below)
{
    if (size < HUGE_SIZE) {
        *tag_of(block) = (tag_t)(size / GRAIN << FLAG_BITS | IN_USE | below);
        return block;
    }
    *tag_of(block) = *tag_of(block + GRAIN) = (tag_t)(HUGE_GRAINS << FLAG_BITS | IN_USE | below);
    *(uint32_t *)at(block) = size;
    return block + GRAIN;
}

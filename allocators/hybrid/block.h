/*
 * ---- Blocks, with tags of two bytes ----
 *
 *     in use  | tag | payload ...                               |
 *     huge    | tag | size    tag | payload ...                 |
 *     hole    | tag | next | previous | size | ... | footer |   |
 *                   ^ a block's place, which is aligned         ^ the next block's tag
 *
 * A tag holds two flags and a number. In use, the number is the size in grains; a size that is too
 * much for it goes in an extra grain. A free block is called a hole, and its number is its bin.
 * A hole of 8 bytes has room only for its footer, so it is in no bin, and waits to be merged.
 */
#pragma once

#include "state.h"

typedef uint16_t __attribute__((may_alias)) tag_t;

typedef struct {
    ref_t next, previous;
    uint32_t size;
} hole_t;

enum { IN_USE = 1, BELOW_FREE = 2, FLAG_BITS = 2 };
enum { HUGE_GRAINS = UINT16_MAX >> FLAG_BITS, HUGE_SIZE = HUGE_GRAINS * GRAIN };
enum { SMALLEST_BINNED = 16, NO_BIN = BINS };

INLINE tag_t *tag_of(ref_t block)
{
    return (tag_t *)at(block) - 1;
}

INLINE uint32_t tag_number(ref_t block)
{
    return (uint32_t)*tag_of(block) >> FLAG_BITS;
}

INLINE void set_tag(ref_t block, uint32_t number, unsigned flags)
{
    *tag_of(block) = (tag_t)(number << FLAG_BITS | flags);
}

INLINE bool is_hole(ref_t block)
{
    return !(*tag_of(block) & IN_USE);
}

INLINE uint32_t *footer_below(ref_t block)
{
    return (uint32_t *)at(block) - 2;
}

INLINE hole_t *hole_at(ref_t block)
{
    return at(block);
}

/* How far into a block of this size its payload starts. */
INLINE uint32_t prefix_of(uint32_t size)
{
    return size < HUGE_SIZE ? 0 : GRAIN;
}

INLINE uint32_t size_for(uint32_t request)
{
    uint32_t size = round_up(request + (uint32_t)sizeof(tag_t), GRAIN);

    return size + prefix_of(size);
}

INLINE uint32_t capacity_of(uint32_t size)
{
    return size - prefix_of(size) - (uint32_t)sizeof(tag_t);
}

INLINE ref_t block_of(ref_t payload)
{
    if (RARELY(tag_number(payload) == HUGE_GRAINS))
        return payload - GRAIN;
    return payload;
}

INLINE uint32_t used_size(ref_t block)
{
    if (RARELY(tag_number(block) == HUGE_GRAINS))
        return *(uint32_t *)at(block);
    return tag_number(block) * GRAIN;
}

INLINE bool fits_a_bin(uint32_t size)
{
    return (int)GRAIN >= SMALLEST_BINNED || size >= SMALLEST_BINNED;
}

INLINE uint32_t hole_size(ref_t hole)
{
    if (RARELY(!fits_a_bin(GRAIN) && tag_number(hole) == NO_BIN))
        return GRAIN;
    return hole_at(hole)->size;
}

/* The size of the hole just below a block, or 0. */
INLINE uint32_t room_below(ref_t block)
{
    return *tag_of(block) & BELOW_FREE ? *footer_below(block) : 0;
}

INLINE bool touches_a_hole(ref_t block)
{
    return (*tag_of(block) & BELOW_FREE) | is_hole(block + used_size(block));
}

/* Returns the payload. `below` is BELOW_FREE or 0. */
INLINE ref_t mark_used(ref_t block, uint32_t size, unsigned below)
{
    if (RARELY(size >= HUGE_SIZE)) {
        set_tag(block, HUGE_GRAINS, IN_USE | below);
        *(uint32_t *)at(block) = size;
        set_tag(block + GRAIN, HUGE_GRAINS, IN_USE);
        return block + GRAIN;
    }
    set_tag(block, size / GRAIN, IN_USE | below);
    return block;
}

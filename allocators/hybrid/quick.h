/*
 * ---- Quick lists: freed small blocks and slots, kept as they are for the next request ----
 *
 *     | slots of 1 to 31 grains | blocks of 0 to 31 grains |
 *
 * `routes` gives the list for each request, so malloc need not know which sizes have slabs.
 *
 * To the heap these are all in use, so they are flushed when that might save it from growing. They
 * never number more than QUICK_LIMIT, which is what bounds the work of any one call.
 */
#pragma once

#include "slab.h"

#define QUICK_LIMIT 4096
#define FLUSH_SHARE 512 /* between flushes, the heap grows by at least this part of itself */

/* A flush is worth its time if the lists hold this part of the heap, and this many bytes. */
#define WORTH_SHARE 256
#define LEAST_WORTH 128
#define TYPICAL_SIZE 32 /* the lists are only counted, so their bytes are a guess */

enum { LARGEST_QUICK = (SMALL_GRAINS - 1) * GRAIN - sizeof(tag_t) };

/* With no grains, the first wraps round, and so is above any list of blocks. */
INLINE uint32_t slot_list(uint32_t grains)
{
    return grains - 1;
}

INLINE uint32_t block_list(uint32_t grains)
{
    return SMALL_GRAINS - 1 + grains;
}

/* Slots and blocks are freed in no order that could be predicted, so this has no branch. */
INLINE uint32_t list_of(ref_t payload)
{
    return smaller(slot_list(slot_grains(payload)), block_list(tagged_grains(payload)));
}

/* A tag is two bytes, so requests go by twos. */
INLINE uint8_t *route_of(size_t request)
{
    return &heap.tables->routes[(request - 1) / 2];
}

INLINE bool has_slabs(uint32_t grains)
{
    return *route_of((size_t)grains * GRAIN) == slot_list(grains);
}

/* The list must not be empty. */
INLINE ref_t quick_pop(ref_t *list)
{
    ref_t place = *list;

    *list = *(ref_t *)at(place);
    heap.quick_room++;
    return place;
}

static void flush_blocks(uint32_t grains)
{
    ref_t *list = &heap.tables->quick[block_list(grains)];
    class_t *class = &heap.tables->classes[grains];
    uint32_t count = 0;

    for (; *list; count++)
        block_release(quick_pop(list));
    class->blocks -= (uint16_t)smaller(count, class->blocks);
    if (grains > 1 && !has_slabs(grains - 1))
        class[-1].snug_blocks -= (uint16_t)smaller(count, class[-1].snug_blocks);
}

OUT_OF_LINE void flush(void)
{
    for (uint32_t grains = 1; heap.quick_room < QUICK_LIMIT; grains++) {
        ref_t *slots = &heap.tables->quick[slot_list(grains)];

        if (heap.tables->quick[block_list(grains)])
            flush_blocks(grains);
        while (*slots)
            slot_release(quick_pop(slots), &heap.tables->classes[grains]);
    }
    heap.next_flush = heap.end + heap.end / FLUSH_SHARE;
    heap.quick_limit = QUICK_LIMIT ? LARGEST_QUICK : 0;
}

/* Before the heap grows by `size`. */
INLINE bool flush_is_due(uint32_t size, bool even_if_few)
{
    uint32_t at_stake = (uint32_t)(QUICK_LIMIT - heap.quick_room) * TYPICAL_SIZE;

    return heap.top + size > heap.next_flush && heap.tables &&
           (even_if_few || at_stake > heap.end / WORTH_SHARE + LEAST_WORTH);
}

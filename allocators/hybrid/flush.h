/*
 * ---- Flushing: giving what is on the quick lists back to the heap ----
 *
 *     cached   | in use | cached | cached | hole | cached | in use |
 *     marked   | in use | marked | marked | hole | marked | in use |
 *     merged   | in use | hole                            | in use |
 *
 * Many blocks are marked before any is merged, so that a row of them goes into a bin once, and not
 * once for each block. This file says how to flush, and room.h says when.
 */
#pragma once

#include "quick.h"

#define FLUSH_STEP 4096 /* blocks that are marked together. Their places take 16 KiB of stack */

/*
 * In place of IN_USE, in the tag of a marked block. No hole's tag has this bit, and nor does a
 * link that has since been written over a tag.
 */
enum { MARKED = 0x8000 };

OUT_OF_LINE void flush_slots(void)
{
    push_last_freed();
    for (uint32_t grains = 1; grains < smaller(SLOT_GRAINS, SMALL_GRAINS); grains++) {
        ref_t *head = &heap.tables->quick[list_for(grains, SLOT)];

        for (ref_t slot = *head, next; slot; slot = next) {
            next = *link_of(slot);
            slot_release(slot, grains);
        }
        *head = 0;
    }
    heap.cached[SLOT] = 0;
}

/* Moves at most `most` blocks from their list to `marked`, and returns how many. */
INLINE uint32_t mark_list(uint32_t grains, ref_t *marked, uint32_t most)
{
    ref_t *head = &heap.tables->quick[list_for(grains, BLOCK)], block = *head;
    uint32_t count = 0;

    for (; block && count < most; block = *link_of(block)) {
        *tag_of(block) ^= MARKED | IN_USE;
        marked[count++] = block;
    }
    *head = block;
    heap.cached[BLOCK] -= count * grains;
    if (grains <= SLOT_GRAINS) {
        class_t *class = &heap.tables->classes[grains - 1];

        class->demand -= (uint16_t)smaller(count, class->demand);
    }
    return count;
}

INLINE bool is_marked(ref_t block)
{
    return (*tag_of(block) & (MARKED | IN_USE)) == MARKED;
}

/* Makes one hole of a marked block, and of all the marked blocks and holes that follow it. */
INLINE void merge_row(ref_t block)
{
    ref_t start = absorb_below(block), end = block;

    do {
        tag_t tag = *tag_of(end);

        if (tag & MARKED) {
            *tag_of(end) = 0;
            end += (uint32_t)((tag ^ MARKED) >> FLAG_BITS) * GRAIN;
        } else {
            end = absorb_above(end);
        }
    } while (!(*tag_of(end) & IN_USE));
    free_stretch(start, end);
}

/* Flushes until at most `keep` grains are left. The largest go first: they free most for the work.
 */
OUT_OF_LINE void flush_blocks(uint32_t keep)
{
    ref_t marked[FLUSH_STEP];
    uint32_t grains = SMALL_GRAINS - 1;

    push_last_freed();
    while (heap.cached[BLOCK] > keep) {
        uint32_t count = 0;

        while (heap.cached[BLOCK] > keep && count < FLUSH_STEP) {
            while (!heap.tables->quick[list_for(grains, BLOCK)])
                grains--;
            count += mark_list(grains, marked + count, FLUSH_STEP - count);
        }
        for (uint32_t i = 0; i < count; i++)
            if (is_marked(marked[i]))
                merge_row(marked[i]);
    }
}

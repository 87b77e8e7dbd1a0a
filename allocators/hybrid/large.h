/* ---- Large requests: the first hole of a bin, or the top. Only growth is worth a search ---- */
#pragma once

#include "room.h"

/* The slow and sure way, which any size may take. */
OUT_OF_LINE void *allocate_best_fit(uint32_t size)
{
    ref_t hole = best_fit(size);

    if (!hole && make_room(size))
        hole = best_fit(size);

    ref_t block = take(hole, size);

    if (RARELY(!block)) {
        flush_everything();
        block = carve(best_fit(size), 0, size);
        return block ? at(block) : NULL;
    }
    return at(mark_used(block, size, 0));
}

/* The quick way. The last bin mixes all sizes, so its first hole will not do. */
INLINE void *allocate_large(uint32_t size)
{
    if (RARELY(size >= HUGE_SIZE))
        return allocate_best_fit(size);

    uint32_t bin = good_bin(size);
    ref_t block = heap.top;

    if (bin < BINS - 1) {
        block = hole_pop(bin);
        free_rest(block, size);
    } else if (bin == NO_BIN && block + size <= heap.end) {
        set_top(block + size);
    } else {
        return allocate_best_fit(size);
    }
    return at(mark_used(block, size, 0));
}

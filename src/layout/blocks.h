/* Infers how blocks are laid out, and walks a heap that is being played back. */
#ifndef LAYOUT_BLOCKS_H
#define LAYOUT_BLOCKS_H

#include "layout/playback.h"

enum { LEARNING_OPS = 1500 }; /* a layout is learnt from no more of a trace than this */

/* `format.header` is 0 if no layout fits. */
format_t blocks_infer(const log_t *log);

typedef struct {
    uint64_t payload, size;
    uint32_t block; /* the live one that it holds, or NO_BLOCK */
    bool is_free;   /* by its flag; or, with none, by holding no live block */
} found_block_t;

typedef struct {
    found_block_t *items; /* in address order */
    size_t count, room, live_count;
    uint64_t stop; /* the payload address at which the walk ended */
} blocks_t;

/* Steps from header to header. Returns whether that met every live block. Free `items` at last. */
bool blocks_walk(blocks_t *blocks, const playback_t *playback, const format_t *format);

/* The last block whose payload is at or below the address, or NULL. */
const found_block_t *blocks_find(const blocks_t *blocks, uint64_t address);

bool footer_matches(const playback_t *playback, const format_t *format, const found_block_t *block,
                    uint32_t footer);

/* Moves on to the next call that is worth learning from, and walks the heap after it. */
bool blocks_next_sample(blocks_t *blocks, playback_t *playback, const format_t *format,
                        watcher_t *watch, void *context);

#endif

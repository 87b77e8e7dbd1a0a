/* What only the files of this folder share. */
#ifndef HEAP_PRIVATE_H
#define HEAP_PRIVATE_H

#include "heap/heap.h"

/* ---- playback.c ---- */

/* Whether the heap starts with one piece that blocks can be expected to tile, and not with pages.
 */
bool log_has_break(const log_t *log);

/* ---- layout.c ---- */

/* Moves on to the next call that is worth learning from, and walks the heap after it. */
bool blocks_next_sample(blocks_t *blocks, playback_t *playback, const format_t *format,
                        watcher_t *watch, void *context);

#endif

/* A small text picture of part of the heap, for a placement that went wrong. */
#ifndef JUDGE_PICTURE_H
#define JUDGE_PICTURE_H

#include "run/replay.h"

/*
 * Appends rows for the heap and for `blocks`, of which the first is the one at fault, drawn over
 * the offsets from `start` to `end`. With `ruler`, the aligned addresses are marked too.
 */
void picture_draw(char **text, const worker_t *worker, uint64_t heap_size, const uint32_t *blocks,
                  size_t count, int64_t start, int64_t end, bool ruler);

#endif

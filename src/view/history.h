/* All that one allocator did with the heap on one trace: what `mdriver view` draws. */
#ifndef VIEW_HISTORY_H
#define VIEW_HISTORY_H

#include "judge/result.h"

/* The ops from number `first` (from 0) up to `end`. */
typedef struct {
    size_t first, end;
} window_t;

typedef struct {
    size_t done;                    /* ops that returned, up to any that failed */
    uint64_t *offsets, *heap_sizes; /* for each of those; NO_PLACEMENT if far from the heap */

    /* From mm_walk. A block that no walk saw has an outline of size 0. */
    size_t walks;
    outline_t *outlines;
    hole_t *holes;
    size_t hole_count;
} history_t;

/* Replays the first trace of a checked result. Free the history either way. */
bool history_record(history_t *history, const result_t *result, window_t window);
void history_free(history_t *history);

#endif

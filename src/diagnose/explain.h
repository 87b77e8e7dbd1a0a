/* For --explain: what an allocator says about each op, through MM_EXPLAIN or its own printf. */
#ifndef DIAGNOSE_EXPLAIN_H
#define DIAGNOSE_EXPLAIN_H

#include "judge/result.h"

typedef struct {
    strings_t returned; /* for each op that was begun: its address in words, or "" */
    strings_t paths;    /* for each: what the allocator printed, on one line */
    strings_t heap;     /* the lines that it printed about its heap at the end, if asked to */
} explanation_t;

/*
 * Replays the first trace of a checked result. With `last_op` (from 1), it stops after that op and
 * asks for the heap.
 */
bool explain(explanation_t *explanation, const result_t *result, size_t last_op);

#endif

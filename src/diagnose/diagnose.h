/* From a failure to its cause. */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- shrink.c ---- */

/* Cuts a failing trace down to the ops that matter. */

typedef struct {
    uint64_t effort; /* about microseconds, but the same in every run; 0 for no limit */
    double seconds;  /* by the wall; 0 for no limit */

    /* If not NULL, it sees each better trace, and progress is shown. False from it is an error. */
    bool (*improved)(const trace_t *best, void *context);
    void *context;
} shrink_limits_t;

/*
 * Makes a trace that gets the same verdict as `failed`, and from which no block, realloc or free
 * can be dropped without losing it. If a limit is reached first, it gives the best so far.
 * With no `improved`, several threads may call it at once.
 */
bool shrink(const build_t *build, const machine_t *machine, const job_result_t *failed,
            const shrink_limits_t *limits, trace_t *smallest);

/* ---- diagnose.c ---- */

/* For -D: bugs that have done no harm yet, on the traces that pass. */

/* Takes a watched build. */
bool find_warnings(result_t *result, const build_t *watched, size_t threads);

/* Adds to each failure the line to blame, its stack, and a hint. */

bool diagnose(result_t *result, bool wants_story, size_t threads);

/* ---- explain.c ---- */

/* For --explain: what an allocator says about each op, through MM_EXPLAIN or its own printf. */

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

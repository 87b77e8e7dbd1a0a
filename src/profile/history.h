/* All that one allocator did with the heap on one trace: what `view` draws, and `profile` reads. */
#ifndef PROFILE_HISTORY_H
#define PROFILE_HISTORY_H

#include "judge/result.h"

/* The ops from number `first` (from 0) up to `end`. */
typedef struct {
    size_t first, end;
} window_t;

typedef struct {
    uint64_t size_after_init;       /* of the heap */
    size_t done;                    /* ops that returned, up to any that failed */
    uint64_t *offsets, *heap_sizes; /* for each of those; NO_PLACEMENT if far from the heap */
    orders_t orders;                /* of the replay: they say where pages may lie */
    mapping_t *mappings;            /* what was mapped and unmapped, in order */
    size_t mapping_count, mappings_of_init; /* the latter are the first few */

    /* From mm_walk. A block that no walk saw has an outline of size 0. */
    size_t walks;
    outline_t *outlines;
    hole_t *holes;
    size_t hole_count;
    visits_t malloc_visits, free_visits; /* of a watched build */
} history_t;

/* What to record, and what that may cost. */
typedef struct {
    const build_t *build;
    window_t window;
    uint64_t walk_budget; /* about how many blocks all the walks may visit */
    uint64_t hole_limit;  /* later free blocks are left out */
} history_plan_t;

/* Replays a trace of a checked result. */
bool history_record(history_t *history, const result_t *result, const job_result_t *trace,
                    const history_plan_t *recording);

/* The bytes before the lowest block that there ever was. They are the allocator's own. */
uint64_t history_front(const history_t *history, const trace_t *trace);

#endif

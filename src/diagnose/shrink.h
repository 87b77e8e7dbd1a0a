/* Cuts a failing trace down to the ops that matter. */
#ifndef DIAGNOSE_SHRINK_H
#define DIAGNOSE_SHRINK_H

#include "judge/result.h"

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
bool shrink(const result_t *result, const job_result_t *failed, const shrink_limits_t *limits,
            trace_t *smallest);

#endif

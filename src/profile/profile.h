/* Why a valid allocator loses points: all that `mdriver profile` finds out. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/findings.h"
#include "profile/hotspots.h"

/* Of one trace. What could not be measured is NAN. */
typedef struct {
    double malloc_visits, free_visits; /* blocks touched by a call, on average */
    size_t worst_op;                   /* the one with the most work */
    double ceiling;                    /* the utilization if no space were ever free or spare */
} trace_profile_t;

typedef struct {
    hotspots_t lines, functions;
    findings_t findings;
    block_shape_t shape;
    trace_profile_t *traces;
} profile_t;

/*
 * Takes a result that was checked, with its layout and no failure, on a machine whose meter is
 * `work` by now. It gets its speed, its warnings and its score.
 */
bool profile_make(profile_t *profile, result_t *result, size_t threads);

#endif

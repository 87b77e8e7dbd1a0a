/* Speed by the kernel's clock. */
#ifndef MEASURE_CLOCK_H
#define MEASURE_CLOCK_H

#include "judge/result.h"
#include "measure/reference.h"

typedef struct {
    bool by_wall;    /* CPU time is too coarse here, so the time that passes stands in for it */
    double overhead; /* seconds that a pass takes with no ops in it; 0 if no clock can tell */
} stopwatch_t;

/* Tries the clocks on libc. */
bool stopwatch_calibrate(stopwatch_t *stopwatch, const reference_t *libc, const job_t *job);

/*
 * Sweeps the traces that many times, and lowers each one's seconds to the best that it has seen.
 * `libc` is timed as well if the scoring asks for that.
 */
bool measure_time(result_t *result, const stopwatch_t *stopwatch, const reference_t *reference,
                  const reference_t *libc, size_t sweeps);

#endif

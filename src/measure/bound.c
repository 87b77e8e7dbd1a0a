/*
 * The allocator is timed against libc, and its time is turned into work at libc's nominal rate.
 * The course's own formula then gives the clock's points, which do not depend on the machine.
 */
#include "measure/bound.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "config.h"
#include "measure/score.h"

/* One quick look will do for nearly all. Before the bound bites, it is timed with care. */
enum { QUICK_SWEEPS = 1, CAREFUL_SWEEPS = 12 };

typedef struct {
    double seconds, reference_seconds;
} times_t;

/* Exchanges the traces' times with those that were put aside. */
static void swap_times(result_t *result, times_t *aside)
{
    for (size_t i = 0; i < result->count; i++) {
        job_result_t *trace = &result->jobs[i];
        times_t held = {trace->seconds, trace->reference_seconds};

        trace->seconds = job_failed(trace) ? NAN : aside[i].seconds;
        trace->reference_seconds = aside[i].reference_seconds;
        aside[i] = held;
    }
}

/* On a trace of a few ops the clock knows nothing, and the doubt goes to the allocator. */
static double as_work(const job_result_t *trace, times_t timed, const stopwatch_t *stopwatch)
{
    double own = fmax(timed.seconds - stopwatch->overhead, 1e-12);
    double libc_work = (double)trace->job.length * LAB_WORK_PER_OP;

    return own / timed.reference_seconds * libc_work / LAB_WORK_PER_SECOND;
}

static bool time_again(result_t *result, times_t *timed, const stopwatch_t *stopwatch,
                       const reference_t *libc, size_t sweeps)
{
    for (size_t i = 0; i < result->count; i++)
        result->jobs[i].seconds_spent = 0;
    swap_times(result, timed);

    bool ran = measure_time(result, stopwatch, libc, libc, sweeps);

    swap_times(result, timed);
    for (size_t i = 0; i < result->count; i++)
        result->jobs[i].clock_seconds = as_work(&result->jobs[i], timed[i], stopwatch);
    return ran;
}

/* A slow pass of libc's would flatter the allocator, so coming near the bound is enough. */
bool bound_is_near(const result_t *result)
{
    return speed_points(result) - clock_points(result) > BOUND_POINTS - 3;
}

bool bound_by_clock(result_t *result, const stopwatch_t *stopwatch, const reference_t *libc)
{
    times_t *timed = allocate(result->count, sizeof *timed);

    for (size_t i = 0; i < result->count; i++)
        timed[i] = (times_t){NAN, NAN};

    bool ran = time_again(result, timed, stopwatch, libc, QUICK_SWEEPS);

    result->timed_with_care = ran && bound_is_near(result);
    if (result->timed_with_care)
        ran = time_again(result, timed, stopwatch, libc, CAREFUL_SWEEPS);
    return ran;
}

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
static double points_by_clock(result_t *result, const times_t *timed, const stopwatch_t *stopwatch)
{
    times_t *converted = allocate(result->count, sizeof *converted);

    for (size_t i = 0; i < result->count; i++) {
        double own = fmax(timed[i].seconds - stopwatch->overhead, 1e-12);
        double libc_work = (double)result->jobs[i].job.length * LAB_WORK_PER_OP;

        converted[i].seconds = own / timed[i].reference_seconds * libc_work / LAB_WORK_PER_SECOND;
        converted[i].reference_seconds = result->jobs[i].reference_seconds;
    }
    swap_times(result, converted);

    double points = speed_points(result);

    swap_times(result, converted);
    free(converted);
    return points;
}

/* Sets `lead` to the points by which the meter is ahead of the clock. */
static bool time_again(result_t *result, times_t *timed, const stopwatch_t *stopwatch,
                       const reference_t *libc, size_t sweeps, double *lead)
{
    for (size_t i = 0; i < result->count; i++)
        result->jobs[i].seconds_spent = 0;
    swap_times(result, timed);

    bool ran = measure_time(result, stopwatch, libc, libc, sweeps);

    swap_times(result, timed);
    *lead = speed_points(result) - points_by_clock(result, timed, stopwatch);
    return ran;
}

/* Cache misses can put an honest count twice the bound ahead. Past that, the lead is taken away. */
static void set_bound(result_t *result, double lead)
{
    double by_meter = speed_points(result), by_clock = by_meter - lead;

    result->is_bounded = true;
    result->most_speed_points = by_clock + fmin(BOUND_POINTS, fmax(0, 3 * BOUND_POINTS - lead));
    result_add_note(result,
                    "The work meter gives %.1f points for speed and the clock %.1f. The meter may "
                    "lead by at most %d, so speed earns %.1f.",
                    by_meter, by_clock, BOUND_POINTS, result->most_speed_points);
}

bool bound_by_clock(result_t *result, const stopwatch_t *stopwatch, const reference_t *libc)
{
    times_t *timed = allocate(result->count, sizeof *timed);
    double lead;

    for (size_t i = 0; i < result->count; i++)
        timed[i] = (times_t){NAN, NAN};

    bool ran = time_again(result, timed, stopwatch, libc, QUICK_SWEEPS, &lead);

    /* A slow pass of libc's would flatter the allocator, so coming near the bound is enough. */
    if (ran && lead > BOUND_POINTS - 3)
        ran = time_again(result, timed, stopwatch, libc, CAREFUL_SWEEPS, &lead);
    if (ran && lead > BOUND_POINTS)
        set_bound(result, lead);
    free(timed);
    return ran;
}

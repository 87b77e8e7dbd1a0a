/* Adds up the traces, and applies the preset's formula. */
#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>

#include "base/base.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* Sums over the traces that count for one measure. */
typedef struct {
    double count, failures;
    double utilization, utilization_over_time;
    double seconds, reference_seconds;
    double log_ratio, log_throughput;
    double pace, reference_pace; /* seconds per op */
} sums_t;

/* Other figures for one of the traces. */
typedef struct {
    size_t trace;
    double utilization, speed_ratio;
} change_t;

/* 0 at the range's low end and below, 1 at its high end and above, and a straight line between. */
static double ramp(double value, scale_t range)
{
    return isnan(value) ? NAN : fmin(1, fmax(0, (value - range.low) / (range.high - range.low)));
}

static double ratio_of_geometric_means(const sums_t *sums)
{
    return exp(sums->log_ratio / sums->count);
}

static double ratio_of_totals(const sums_t *sums)
{
    return sums->reference_seconds / sums->seconds;
}

static double ratio_of_harmonic_means(const sums_t *sums)
{
    return sums->reference_pace / sums->pace;
}

typedef struct {
    scale_t utilization, speed;
    double (*speed_ratio)(const sums_t *sums);
    bool is_logarithmic, weighted;
} formula_t;

static const formula_t FORMULAS[] = {
    [PRESET_LAB] = {{0, 1}, {0.01, 1}, ratio_of_geometric_means, true, true},
    [PRESET_CSAPP] = {{0, 1}, {0, 1}, ratio_of_totals, false, false},
    [PRESET_CMU] = {{0.55, 0.74}, {0.5, 0.9}, ratio_of_harmonic_means, false, true},
};

/* The preset's, with the course's ranges. Those were checked when they were set. */
static formula_t formula_of(const scoring_t *scoring)
{
    formula_t formula = FORMULAS[scoring->preset];

    if (scoring->utilization_range)
        scale_read(scoring->utilization_range, &formula.utilization);
    if (scoring->speed_range) {
        scale_read(scoring->speed_range, &formula.speed);
        formula.is_logarithmic = true;
    }
    return formula;
}

/* libc could not run such a trace, and its time would be the kernel's. */
static bool is_beyond(const job_result_t *trace, measure_t measure)
{
    return measure == MEASURE_SPEED && job_is_giant(&trace->job);
}

static bool has_weight(const job_result_t *trace, measure_t measure)
{
    if (trace->job.kind != JOB_TRACE || is_beyond(trace, measure))
        return false;

    weight_t weight = trace->job.trace->weight;

    return weight == WEIGHT_BOTH ||
           weight == (measure == MEASURE_SPEED ? WEIGHT_SPEED : WEIGHT_UTILIZATION);
}

bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure)
{
    if (is_beyond(trace, measure))
        return false;
    if (has_weight(trace, measure) || !FORMULAS[result->scoring->preset].weighted)
        return true;
    for (size_t i = 0; i < result->count; i++)
        if (has_weight(&result->jobs[i], measure))
            return false;
    return true;
}

/* `change` may be NULL. */
static sums_t add_up(const result_t *result, measure_t measure, const change_t *change)
{
    sums_t sums = {0};

    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *trace = &result->jobs[i];
        double ops = (double)trace->job.length, reference = trace->reference_seconds;
        double seconds = trace->seconds, utilization = trace->utilization;

        if (!counts_for(result, trace, measure))
            continue;
        if (job_failed(trace))
            sums.failures++;
        if (trace->verdict != VERDICT_VALID)
            continue;
        if (change && change->trace == i) {
            seconds = reference / change->speed_ratio;
            utilization = change->utilization;
        }
        sums.count++;
        sums.utilization += utilization;
        sums.utilization_over_time += trace->utilization_over_time;
        sums.seconds += seconds;
        sums.reference_seconds += reference;
        sums.log_ratio += log(reference / seconds);
        sums.log_throughput += log(ops / seconds);
        sums.pace += seconds / ops;
        sums.reference_pace += reference / ops;
    }
    return sums;
}

static bool is_below_floor(const result_t *result, const change_t *change)
{
    if (!result->scoring->utilization_range)
        return false;

    sums_t sums = add_up(result, MEASURE_UTILIZATION, change);

    return sums.utilization / sums.count < formula_of(result->scoring).utilization.low;
}

bool speed_is_forfeit(const result_t *result)
{
    return is_below_floor(result, NULL);
}

/* The part of a measure's points that the traces which passed earn, from 0 to 1. */
static double share_earned(const result_t *result, measure_t measure, const sums_t *sums)
{
    formula_t formula = formula_of(result->scoring);
    double ratio = formula.speed_ratio(sums);

    if (measure == MEASURE_UTILIZATION)
        return ramp(sums->utilization / sums->count, formula.utilization);
    if (formula.is_logarithmic)
        return ramp(log(ratio), (scale_t){log(formula.speed.low), log(formula.speed.high)});
    return ramp(ratio, formula.speed);
}

static double points(const result_t *result, measure_t measure, const change_t *change)
{
    sums_t sums = add_up(result, measure, change);
    double most = (double)result->scoring->utilization_points;

    if (measure == MEASURE_SPEED)
        most = is_below_floor(result, change) ? 0 : 100 - most;
    if (result->scoring->on_failure == ON_FAILURE_ZERO)
        return most * share_earned(result, measure, &sums);
    if (sums.count == 0)
        return 0;
    return most * share_earned(result, measure, &sums) * sums.count / (sums.count + sums.failures);
}

double speed_points(const result_t *result)
{
    return points(result, MEASURE_SPEED, NULL);
}

double utilization_points(const result_t *result)
{
    return points(result, MEASURE_UTILIZATION, NULL);
}

static double deduction_for_globals(const result_t *result)
{
    enum { BYTES_FOR_A_POINT = 8, MOST_POINTS = 20 };
    double excess = (double)result->global_bytes - CMU_FREE_GLOBALS;

    if (result->scoring->preset != PRESET_CMU || excess <= 0)
        return 0;
    return fmin(ceil(excess / BYTES_FOR_A_POINT), MOST_POINTS);
}

double clock_points(const result_t *result)
{
    result_t timed = result_draft(result);

    for (size_t i = 0; i < timed.count; i++)
        timed.jobs[i].seconds = timed.jobs[i].clock_seconds;

    return speed_points(&timed);
}

/* Cache misses can put an honest count twice the bound ahead. Past that, the lead is taken away. */
static void bound_speed_points(result_t *result)
{
    double by_clock = clock_points(result), lead = result->speed_points - by_clock;

    result->is_bounded = lead > BOUND_POINTS;
    if (result->is_bounded)
        result->speed_points = by_clock + fmin(BOUND_POINTS, fmax(0, 3 * BOUND_POINTS - lead));
}

void score(result_t *result)
{
    sums_t space = add_up(result, MEASURE_UTILIZATION, NULL);
    sums_t speed = add_up(result, MEASURE_SPEED, NULL);

    result->failures = result->passes = 0;
    for (size_t i = 0; i < result->count; i++) {
        result->failures += job_failed(&result->jobs[i]);
        result->passes += result->jobs[i].verdict == VERDICT_VALID;
    }
    result->utilization = space.utilization / space.count;
    result->utilization_over_time = space.utilization_over_time / space.count;
    result->speed_ratio = exp(speed.log_ratio / speed.count);
    result->ops_per_second = exp(speed.log_throughput / speed.count);
    result->utilization_points = utilization_points(result);
    result->speed_points = speed_points(result);
    bound_speed_points(result);
    result->scoreboard_speed = result->ops_per_second;
    if (result->scoring->preset == PRESET_CMU)
        result->scoreboard_speed = speed.count / speed.pace;
    result->deduction = deduction_for_globals(result);
    result->score = result->utilization_points + result->speed_points - result->deduction;
    if (result->scoring->check)
        result->score = NAN;
    else if (result->score < 0 ||
             (result->failures && result->scoring->on_failure == ON_FAILURE_ZERO))
        result->score = 0;

    double passed = (double)result->passes / (double)(result->passes + result->failures);

    result->grade = (double)result->scoring->correctness_points * passed +
                    (double)result->scoring->performance_points * result->score / 100;
    result->grade = to_hundredths(result->grade);
}

/* Made to one result, or undone in the other: where a formula has a cap, the two differ. */
double points_between(const result_t *from, const result_t *to, size_t trace, measure_t measure)
{
    change_t made = {trace, to->jobs[trace].utilization, job_speed_ratio(&to->jobs[trace])};
    change_t undone = {trace, from->jobs[trace].utilization, job_speed_ratio(&from->jobs[trace])};
    double gained = points(from, measure, &made) - points(from, measure, NULL);
    double lost = points(to, measure, NULL) - points(to, measure, &undone);

    return (gained + lost) / 2;
}

double points_lost(const result_t *result, size_t trace, measure_t measure)
{
    change_t perfect = {trace, 1, fmax(1, job_speed_ratio(&result->jobs[trace]))};

    return points(result, measure, &perfect) - points(result, measure, NULL);
}

const job_result_t *costliest_trace(const result_t *result, measure_t measure)
{
    const job_result_t *costliest = NULL;
    double most = 0;

    for (size_t i = 0; i < result->count; i++) {
        double lost = points_lost(result, i, measure);

        if (lost > most) {
            most = lost;
            costliest = &result->jobs[i];
        }
    }
    return costliest;
}

double points_missed(const result_t *result, measure_t measure)
{
    double for_space = (double)result->scoring->utilization_points;

    if (measure == MEASURE_UTILIZATION)
        return for_space - result->utilization_points;
    return 100 - for_space - result->speed_points;
}

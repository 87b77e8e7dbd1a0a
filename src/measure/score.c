/* Adds up the traces, and applies the preset's formula. */
#include "measure/score.h"

#include <math.h>

#include "rules/rules.h"

/* Sums over the traces that count for one measure. */
typedef struct {
    double count;
    double utilization;
    double seconds, reference_seconds;
    double log_ratio, log_throughput;
    double pace, reference_pace; /* seconds per op */
} sums_t;

/* Other figures for one of the traces. */
typedef struct {
    size_t trace;
    double utilization, speed_ratio;
} change_t;

/* 0 at `low` and below, 1 at `high` and above, and a straight line between. */
static double ramp(double value, double low, double high)
{
    return isnan(value) ? NAN : fmin(1, fmax(0, (value - low) / (high - low)));
}

static double lab_speed(const sums_t *sums)
{
    return ramp(sums->log_ratio / sums->count, log(0.01), 0);
}

static double csapp_speed(const sums_t *sums)
{
    return ramp(sums->reference_seconds / sums->seconds, 0, 1);
}

static double cmu_speed(const sums_t *sums)
{
    return ramp(sums->reference_pace / sums->pace, 0.5, 0.9); /* the ratio of harmonic means */
}

static const struct {
    double no_utilization, full_utilization;
    double (*speed)(const sums_t *sums); /* from 0 to 1 */
    bool weighted;
} FORMULAS[] = {
    [PRESET_LAB] = {0, 1, lab_speed, true},
    [PRESET_CSAPP] = {0, 1, csapp_speed, false},
    [PRESET_CMU] = {0.55, 0.74, cmu_speed, true},
};

static bool has_weight(const job_result_t *trace, measure_t measure)
{
    if (trace->job.kind != JOB_TRACE)
        return false;

    weight_t weight = trace->job.trace->weight;

    return weight == WEIGHT_BOTH ||
           weight == (measure == MEASURE_SPEED ? WEIGHT_SPEED : WEIGHT_UTILIZATION);
}

bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure)
{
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

        if (trace->verdict != VERDICT_VALID || !counts_for(result, trace, measure))
            continue;
        if (change && change->trace == i) {
            seconds = reference / change->speed_ratio;
            utilization = change->utilization;
        }
        sums.count++;
        sums.utilization += utilization;
        sums.seconds += seconds;
        sums.reference_seconds += reference;
        sums.log_ratio += log(reference / seconds);
        sums.log_throughput += log(ops / seconds);
        sums.pace += seconds / ops;
        sums.reference_pace += reference / ops;
    }
    return sums;
}

static double points(const result_t *result, measure_t measure, const change_t *change)
{
    sums_t sums = add_up(result, measure, change);
    preset_t preset = result->scoring->preset;
    double for_space = (double)result->scoring->utilization_points;

    if (measure == MEASURE_SPEED)
        return (100 - for_space) * FORMULAS[preset].speed(&sums);
    return for_space * ramp(sums.utilization / sums.count, FORMULAS[preset].no_utilization,
                            FORMULAS[preset].full_utilization);
}

double speed_points(const result_t *result)
{
    return points(result, MEASURE_SPEED, NULL);
}

double utilization_points(const result_t *result)
{
    return points(result, MEASURE_UTILIZATION, NULL);
}

uint64_t global_bytes(const result_t *result)
{
    const symbol_t *largest = NULL;

    if (result->build.foreign || result->machine->sanitize)
        return 0;
    return rules_global_bytes(&result->build.symbols, &largest);
}

static double deduction_for_globals(const result_t *result)
{
    enum { BYTES_FOR_A_POINT = 8, MOST_POINTS = 20 };
    double excess = (double)global_bytes(result) - CMU_FREE_GLOBALS;

    if (result->scoring->preset != PRESET_CMU || excess <= 0)
        return 0;
    return fmin(ceil(excess / BYTES_FOR_A_POINT), MOST_POINTS);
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
    result->speed_ratio = exp(speed.log_ratio / speed.count);
    result->ops_per_second = exp(speed.log_throughput / speed.count);
    result->utilization_points = utilization_points(result);
    result->speed_points = speed_points(result);
    if (result->is_bounded)
        result->speed_points = fmin(result->speed_points, result->most_speed_points);
    result->scoreboard_speed = result->ops_per_second;
    if (result->scoring->preset == PRESET_CMU)
        result->scoreboard_speed = speed.count / speed.pace;
    result->deduction = deduction_for_globals(result);
    result->score = result->utilization_points + result->speed_points - result->deduction;
    if (result->scoring->check)
        result->score = NAN;
    else if (result->failures || result->score < 0)
        result->score = 0;

    double passed = (double)result->passes / (double)(result->passes + result->failures);

    result->grade = (double)result->scoring->correctness_points * passed +
                    (double)result->scoring->performance_points * result->score / 100;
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

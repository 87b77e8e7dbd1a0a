/* Adds up the traces, and applies the preset's formula. */
#include "judge/judge.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/base.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The presets ---- */

/* Sums over the traces that count for one measure. */
typedef struct {
    double count, failures;
    double utilization, utilization_over_time, heap_over_payload;
    double seconds, reference_seconds;
    double log_ratio, log_throughput;
    double pace, reference_pace; /* seconds per op */
} sums_t;

/* 0 at the range's low end and below, 1 at its high end and above, and a straight line between. */
static double ramp(double value, scale_t range)
{
    assert(range.low < range.high);
    if (isnan(value))
        return NAN;
    return fmin(1, fmax(0, (value - range.low) / (range.high - range.low)));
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
    unsigned bands; /* if not 0, a measure earns its points in so many equal steps */
} formula_t;

static const formula_t FORMULAS[] = {
    [PRESET_LAB] = {{0, 1}, {0.01, 1}, ratio_of_geometric_means, true, true, 0},
    [PRESET_CSAPP] = {{0, 1}, {0, 1}, ratio_of_totals, false, false, 0},
    [PRESET_CMU] = {{0.55, 0.74}, {0.5, 0.9}, ratio_of_harmonic_means, false, true, 0},
};

/* Simulated time is true to about a factor of two, and so a band of speed is that wide. */
static const formula_t OF_THREADS = {{0.1, 0.5}, {0.125, 2}, ratio_of_geometric_means,
                                     true,       true,       4};

/* A collector may use a heap of three times its live objects, and so has at least a third. */
static const formula_t OF_COLLECTORS = {{0.2, 0.6}, {0.1, 2}, ratio_of_geometric_means,
                                        true,       true,     0};

/* The preset's, with the course's ranges. Those were checked when they were set. */
static formula_t formula_of(const scoring_t *scoring)
{
    formula_t formula = FORMULAS[scoring->preset];

    if (scoring->lab != LAB_MALLOC)
        formula = scoring->lab == LAB_THREADS ? OF_THREADS : OF_COLLECTORS;
    if (scoring->utilization_range)
        scale_read(scoring->utilization_range, &formula.utilization);
    if (scoring->speed_range) {
        scale_read(scoring->speed_range, &formula.speed);
        formula.is_logarithmic = true;
    }
    return formula;
}

/* ---- The scorecard ---- */

/* libc could not run such a trace, and its time would be the kernel's. */
static bool is_beyond(const job_t *job, measure_t measure)
{
    return measure == MEASURE_SPEED && job_is_giant(job);
}

static bool has_weight(const job_t *job, measure_t measure)
{
    if (job->kind == JOB_THREADS)
        return job->crew->cores > 1;
    if (job->kind != JOB_TRACE || is_beyond(job, measure))
        return false;

    weight_t alone = measure == MEASURE_SPEED ? WEIGHT_SPEED : WEIGHT_UTILIZATION;

    return job->trace->weight == WEIGHT_BOTH || job->trace->weight == alone;
}

bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure)
{
    if (is_beyond(&trace->job, measure))
        return false;
    if (has_weight(&trace->job, measure) || !FORMULAS[result->scoring->preset].weighted)
        return true;
    for (size_t i = 0; i < result->count; i++)
        if (has_weight(&result->jobs[i].job, measure))
            return false;
    return true;
}

scorecard_t scorecard_of(const result_t *result)
{
    scorecard_t card = {.scoring = result->scoring,
                        .rows = allocate(result->count, sizeof *card.rows),
                        .count = result->count,
                        .global_bytes = result->global_bytes,
                        .checker_share = result->checker_share};

    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *it = &result->jobs[i];

        card.rows[i] = (figures_t){.job = it->job,
                                   .verdict = it->verdict,
                                   .twins_say = it->twins_say,
                                   .utilization = it->utilization,
                                   .utilization_over_time = it->utilization_over_time,
                                   .seconds = it->seconds,
                                   .reference_seconds = it->reference_seconds};
        for (measure_t measure = 0; measure < MEASURE_COUNT; measure++)
            card.rows[i].counts[measure] = counts_for(result, it, measure);
    }
    return card;
}

scorecard_t scorecard_copy(const scorecard_t *card)
{
    scorecard_t copy = *card;

    copy.rows = allocate(card->count, sizeof *copy.rows);
    memcpy(copy.rows, card->rows, card->count * sizeof *copy.rows);
    return copy;
}

double speed_ratio_of(const figures_t *row)
{
    return row->reference_seconds / row->seconds;
}

const figures_t *row_where_twins(const scorecard_t *card, twins_say_t say)
{
    for (size_t i = 0; i < card->count; i++)
        if (card->rows[i].twins_say == say)
            return &card->rows[i];
    return NULL;
}

const figures_t *row_in_doubt(const score_t *score)
{
    return score->index > 0 ? row_where_twins(&score->card, TWINS_FAIL) : NULL;
}

bool lacks_checker_share(const scorecard_t *card)
{
    return card->scoring->checker_points > 0 && isnan(card->checker_share);
}

/* ---- Points ---- */

static sums_t add_up(const scorecard_t *card, measure_t measure)
{
    sums_t sums = {0};

    for (const figures_t *row = card->rows; row < card->rows + card->count; row++) {
        double ops = (double)row->job.length;

        if (row->counts[measure] && verdict_is_failure(row->verdict))
            sums.failures++;
        if (!row->counts[measure] || row->verdict != VERDICT_VALID)
            continue;
        sums.count++;
        sums.utilization += row->utilization;
        sums.heap_over_payload += 1 / row->utilization;
        sums.utilization_over_time += row->utilization_over_time;
        sums.seconds += row->seconds;
        sums.reference_seconds += row->reference_seconds;
        sums.log_ratio += log(speed_ratio_of(row));
        sums.log_throughput += log(ops / row->seconds);
        sums.pace += row->seconds / ops;
        sums.reference_pace += row->reference_seconds / ops;
    }
    return sums;
}

/* For threads it is the harmonic mean, in which one heap that runs away cannot hide. */
static double mean_utilization(const scoring_t *scoring, const sums_t *sums)
{
    if (scoring->lab == LAB_THREADS)
        return sums->count / sums->heap_over_payload;
    return sums->utilization / sums->count;
}

bool speed_is_forfeit(const scorecard_t *card)
{
    if (!card->scoring->utilization_range && card->scoring->lab != LAB_THREADS)
        return false;

    sums_t sums = add_up(card, MEASURE_UTILIZATION);

    return mean_utilization(card->scoring, &sums) < formula_of(card->scoring).utilization.low;
}

/* The part of a measure's points that the traces which passed earn, from 0 to 1. */
static double share_earned(const scoring_t *scoring, measure_t measure, const sums_t *sums)
{
    formula_t formula = formula_of(scoring);
    double ratio = formula.speed_ratio(sums);

    double share = ramp(ratio, formula.speed);

    if (measure == MEASURE_UTILIZATION)
        share = ramp(mean_utilization(scoring, sums), formula.utilization);
    else if (formula.is_logarithmic)
        share = ramp(log(ratio), (scale_t){log(formula.speed.low), log(formula.speed.high)});
    return formula.bands ? floor(share * formula.bands) / formula.bands : share;
}

static double most_points(const scoring_t *scoring, measure_t measure)
{
    double for_space = (double)scoring->utilization_points;

    return measure == MEASURE_UTILIZATION ? for_space : 100 - for_space;
}

double points_earned(const scorecard_t *card, measure_t measure)
{
    sums_t sums = add_up(card, measure);
    double points = most_points(card->scoring, measure);

    if (measure == MEASURE_SPEED && speed_is_forfeit(card))
        points = 0;
    points *= share_earned(card->scoring, measure, &sums);
    if (card->scoring->on_failure == ON_FAILURE_ZERO)
        return points;
    if (sums.count == 0)
        return 0;
    return points * sums.count / (sums.count + sums.failures);
}

/* ---- The score ---- */

static double deduction_for_globals(const scorecard_t *card)
{
    enum { BYTES_FOR_A_POINT = 8, MOST_POINTS = 20 };
    double excess = (double)card->global_bytes - CMU_FREE_GLOBALS;

    if (card->scoring->preset != PRESET_CMU || excess <= 0)
        return 0;
    return fmin(ceil(excess / BYTES_FOR_A_POINT), MOST_POINTS);
}

static void take_means(score_t *score)
{
    sums_t space = add_up(&score->card, MEASURE_UTILIZATION);
    sums_t speed = add_up(&score->card, MEASURE_SPEED);

    score->utilization = mean_utilization(score->card.scoring, &space);
    score->utilization_over_time = space.utilization_over_time / space.count;
    score->speed_ratio = exp(speed.log_ratio / speed.count);
    score->ops_per_second = exp(speed.log_throughput / speed.count);
    score->scoreboard_speed = score->ops_per_second;
    if (score->card.scoring->preset == PRESET_CMU)
        score->scoreboard_speed = speed.count / speed.pace;
}

static double index_of(const score_t *score)
{
    const scoring_t *scoring = score->card.scoring;
    double index = score->utilization_points + score->speed_points - score->deduction;

    if (scoring->check)
        return NAN;
    if (index < 0 || (score->failures && scoring->on_failure == ON_FAILURE_ZERO))
        return 0;
    return index;
}

static void add_up_grade(score_t *score)
{
    const scoring_t *scoring = score->card.scoring;
    double passed = (double)score->passes / (double)(score->passes + score->failures);
    double correctness = (double)scoring->correctness_points * passed;
    double both = to_hundredths(correctness + course_points(scoring, score->index));
    grade_parts_t *parts = &score->parts;

    parts->correctness = to_hundredths(correctness);
    parts->performance = to_hundredths(both - parts->correctness);
    if (!isnan(score->card.checker_share))
        parts->checker = to_hundredths((double)scoring->checker_points * score->card.checker_share);
    score->grade = to_hundredths(both + parts->checker);
}

score_t score_of(scorecard_t card)
{
    score_t score = {.card = card,
                     .utilization_points = points_earned(&card, MEASURE_UTILIZATION),
                     .speed_points = points_earned(&card, MEASURE_SPEED),
                     .deduction = deduction_for_globals(&card)};

    for (size_t i = 0; i < card.count; i++) {
        if (verdict_is_failure(card.rows[i].verdict))
            score.failures++;
        if (card.rows[i].verdict == VERDICT_VALID)
            score.passes++;
    }
    take_means(&score);
    score.index = index_of(&score);
    add_up_grade(&score);
    return score;
}

/* ---- What if ---- */

/* What a measure would gain if one trace had these figures. */
static double gain_by(const scorecard_t *card, measure_t measure, size_t trace, double utilization,
                      double speed_ratio)
{
    OWN_ARENA;
    scorecard_t changed = scorecard_copy(card);

    assert(trace < card->count);
    changed.rows[trace].utilization = utilization;
    changed.rows[trace].seconds = changed.rows[trace].reference_seconds / speed_ratio;
    return points_earned(&changed, measure) - points_earned(card, measure);
}

/* Made to one card, or undone in the other: where a formula has a cap, the two differ. */
double points_between(const scorecard_t *from, const scorecard_t *to, size_t trace,
                      measure_t measure)
{
    const figures_t *old = &from->rows[trace], *new = &to->rows[trace];
    double made = gain_by(from, measure, trace, new->utilization, speed_ratio_of(new));
    double undone = gain_by(to, measure, trace, old->utilization, speed_ratio_of(old));

    return (made - undone) / 2;
}

double points_lost(const scorecard_t *card, size_t trace, measure_t measure)
{
    return gain_by(card, measure, trace, 1, fmax(1, speed_ratio_of(&card->rows[trace])));
}

size_t costliest_trace(const scorecard_t *card, measure_t measure)
{
    size_t costliest = card->count;
    double most = 0;

    for (size_t i = 0; i < card->count; i++) {
        double lost = points_lost(card, i, measure);

        if (lost > most) {
            most = lost;
            costliest = i;
        }
    }
    return costliest;
}

double course_points(const scoring_t *scoring, double points)
{
    return points * (double)scoring->performance_points / 100;
}

double points_missed(const score_t *score, measure_t measure)
{
    double earned = measure == MEASURE_SPEED ? score->speed_points : score->utilization_points;

    return most_points(score->card.scoring, measure) - earned;
}

/* The formulas of docs/reference/scoring.md, on figures that can be worked by hand. */
#include <math.h>

#include "grade/grade_private.h"
#include "judge/judge.h"
#include "unit.h"

#define CHECK_NEAR(got, wanted) CHECK(fabs((got) - (wanted)) < 1e-9)

typedef struct {
    double utilization, speed_ratio; /* NAN for a trace that failed */
    weight_t weight;
} sample_t;

static const scoring_t USUAL = {.utilization_points = 60, .performance_points = 100};

/* Scores two traces of 1,000 ops, on each of which the reference takes a second. */
static score_t scored(const scoring_t *scoring, sample_t first, sample_t second)
{
    const sample_t figures[] = {first, second};
    trace_t *traces = allocate(2, sizeof *traces);
    job_result_t jobs[2];
    result_t result = {.scoring = scoring, .machine = &DEFAULT_MACHINE, .jobs = jobs, .count = 2};

    for (size_t i = 0; i < 2; i++) {
        traces[i] = (trace_t){.weight = figures[i].weight};
        jobs[i] = job_result_start((job_t){.kind = JOB_TRACE, .trace = &traces[i], .length = 1000});
        jobs[i].verdict = isnan(figures[i].utilization) ? VERDICT_CRASH : VERDICT_VALID;
        jobs[i].utilization = figures[i].utilization;
        jobs[i].reference_seconds = 1;
        jobs[i].seconds = 1 / figures[i].speed_ratio;
    }
    return score_of(scorecard_of(&result));
}

static const sample_t SLOW = {0.5, 0.01, WEIGHT_BOTH}, FAST = {0.9, 1, WEIGHT_BOTH};
static const sample_t FAILED = {NAN, NAN, WEIGHT_BOTH};

TEST(the_formula_takes_mean_utilization_and_the_logarithm_of_speed)
{
    scoring_t ranged = USUAL;

    /* The geometric mean, 0.1, is halfway from 0.01 to 1. */
    CHECK_NEAR(scored(&USUAL, SLOW, FAST).index, 60 * 0.7 + 20);
    ranged.utilization_range = "0.6:0.8";
    ranged.speed_range = "0.001:10";
    CHECK_NEAR(scored(&ranged, SLOW, FAST).index, 30 + 20);
    ranged.utilization_range = "0.75:0.8";
    CHECK_NEAR(scored(&ranged, SLOW, FAST).index, 0);
}

TEST(the_formula_counts_a_trace_by_its_weight)
{
    CHECK_NEAR(scored(&USUAL, (sample_t){0.5, 0.01, WEIGHT_NONE}, FAST).index, 54 + 40);
    CHECK_NEAR(scored(&USUAL, (sample_t){0.5, 0.01, WEIGHT_UTILIZATION}, FAST).index, 42 + 40);
    CHECK_NEAR(scored(&USUAL, (sample_t){0.5, 0.01, WEIGHT_SPEED}, FAST).index, 54 + 20);
}

TEST(the_formulas_of_the_other_labs)
{
    scoring_t scoring = USUAL;

    scoring.preset = PRESET_CSAPP; /* 2 s against 100 + 1 */
    CHECK_NEAR(scored(&scoring, SLOW, FAST).index, 42 + 40 * 2.0 / 101);
    scoring.preset = PRESET_CMU; /* the harmonic mean of 0.5 and 1 is 2/3 */
    CHECK_NEAR(scored(&scoring, (sample_t){0.5, 0.5, WEIGHT_BOTH}, FAST).index,
               60 * 0.15 / 0.19 + 40 * (2.0 / 3 - 0.5) / 0.4);
}

TEST(the_formula_of_a_grade_with_a_failed_trace)
{
    scoring_t scoring = {
        .utilization_points = 60, .correctness_points = 30, .performance_points = 70};

    CHECK_NEAR(scored(&scoring, FAILED, FAST).grade, 15);
    scoring.on_failure = ON_FAILURE_PARTIAL;
    CHECK_NEAR(scored(&scoring, FAILED, FAST).grade, 15 + 0.7 * 94 / 2);
}

TEST(the_formula_of_an_adjustment)
{
    CHECK(adjusted_grade(&(adjustment_t){.sets = true, .grade = 87.125}, 3) == 87.13);
    CHECK(adjusted_grade(&(adjustment_t){.points = 0.005}, 1) == 1.01);
    CHECK(adjusted_grade(&(adjustment_t){.points = -10}, 3) == 0);
    CHECK(isnan(adjusted_grade(&(adjustment_t){.points = 5}, NAN)));
    CHECK(adjusted_grade(&(adjustment_t){.sets = true, .grade = 50, .points = 5}, NAN) == 55);
}

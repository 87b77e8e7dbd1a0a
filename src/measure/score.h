/* The formulas, which docs/scoring.md explains. */
#ifndef MEASURE_SCORE_H
#define MEASURE_SCORE_H

#include "judge/result.h"

typedef enum { MEASURE_UTILIZATION, MEASURE_SPEED } measure_t;

/* By its weight. If no trace of the run has weight in a measure, they all count. */
bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure);

/* What the traces' figures earn by the formula. */
double utilization_points(const result_t *result);
double speed_points(const result_t *result);

enum { CMU_FREE_GLOBALS = 128 }; /* bytes that cost no points under that preset */
enum { BOUND_POINTS = 8 };       /* by which the work meter's speed points may exceed the clock's */

/* What speed would earn by the traces' clock_seconds; NAN if they have none. */
double clock_points(const result_t *result);

/* Whether utilization is below the floor that the course has set. */
bool speed_is_forfeit(const result_t *result);

/* Fills in the totals, over the traces that passed. */
void score(result_t *result);

/* About how many of the points by which `to` leads `from`, in this measure, are from one trace. */
double points_between(const result_t *from, const result_t *to, size_t trace, measure_t measure);

/* The points that would be gained if this trace were perfect in this measure. */
double points_lost(const result_t *result, size_t trace, measure_t measure);

const job_result_t *costliest_trace(const result_t *result, measure_t measure); /* or NULL */

/* Of a scored result: how far it is from all of a measure's points. */
double points_missed(const result_t *result, measure_t measure);

#endif

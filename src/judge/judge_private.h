/* What only the files of this folder share. */
#ifndef JUDGE_PRIVATE_H
#define JUDGE_PRIVATE_H

#include "judge/judge.h"

/* ---- phrases.c ---- */

phrase_t describe_block(const trace_t *trace, uint32_t block);  /* "block 7 (640 bytes, ...)" */
const char *function_called(const worker_t *worker, size_t op); /* by its author's name */

/* ---- placement.c ---- */

/*
 * The verdict on alignment, bounds and overlap, for the calls of a trace that returned. Returns
 * whether all were sound. If not, records the first fault in `result`.
 */
bool judge_placements(const worker_t *worker, job_result_t *result);

/* The same, for an allocator that has no simulated heap. */
bool judge_foreign_placements(const worker_t *worker, job_result_t *result);

/* ---- check.c ---- */

/* What the checks have used of --time-budget. */
typedef struct {
    double seconds;     /* by the meter that is in force */
    double cpu_seconds; /* by the clock */
} budget_t;

/* Limits a checked pass to what is left. False if nothing is. */
bool budget_allows(const budget_t *used, plan_t *plan);
void budget_charge(budget_t *used, const worker_t *worker);

/* Limits a later pass to a few times what the job's checks took, if there is a --time-budget. */
void budget_limit_later_pass(const job_result_t *job, plan_t *plan);

bool budget_fail(const machine_t *machine, job_result_t *job, size_t op); /* returns false */

/* One checked pass of a job that the build is known to be fit for. */
bool check_once(const build_t *build, const machine_t *machine, job_result_t *result,
                budget_t *used);

/* ---- crews.c ---- */

bool check_crew(const build_t *build, const machine_t *machine, job_result_t *result,
                budget_t *used);

/* Records a failure that only a pass of several threads ends with. Returns false. */
bool reject_crew(const worker_t *worker, job_result_t *result);

/* ---- speed.c ---- */

/* Times one pass of each trace that passed, in order, and no reference. */
bool time_once(result_t *result);

/* ---- audit.c ---- */

/*
 * A timed pass cannot be watched, so its time counts only if it placed every block as an audited
 * pass did. Takes a worker whose timed pass was valid, and sets `unconfirmed` if it did not.
 */
bool audit_timed_pass(const worker_t *timed, job_result_t *result);

#endif

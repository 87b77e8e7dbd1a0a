/* What only the files of this folder share. */
#ifndef JUDGE_PRIVATE_H
#define JUDGE_PRIVATE_H

#include "judge/judge.h"

/* ---- result.c ---- */

/* The build that is audited and timed. */
const build_t *fast_build(const result_t *result);

phrase_t describe_block(const trace_t *trace, uint32_t block); /* "block 7 (640 bytes, ...)" */

/* ---- placement.c ---- */

/* The verdict on alignment, bounds and overlap, for the calls of a trace that returned. */

/* Returns whether all were sound. If not, records the first fault in `result`. */
bool judge_placements(const worker_t *worker, job_result_t *result);

/* What placement.h does, for an allocator that has no simulated heap. */

bool judge_foreign_placements(const worker_t *worker, job_result_t *result);

/* ---- check.c ---- */

/*
 * --time-budget: one limit on all of an allocator's jobs, which are then checked in order. The
 * checks may use half of it. The other half is kept for auditing and timing the jobs that passed.
 */

/* Limits a later pass to a few times what the job's checks took. */
void budget_limit_later_pass(const job_result_t *job, plan_t *plan);

bool budget_fail(const machine_t *machine, job_result_t *job, size_t op); /* returns false */

/* The same, or if the build breaks a rule or cannot take this job: all that needs no replay. */
bool check_build(const result_t *whole, const build_t *build, job_result_t *result);

/* ---- audit.c ---- */

/*
 * A timed pass cannot be watched, so its time counts only if it placed every block as an audited
 * pass did. Takes a worker whose timed pass was valid, and sets `unconfirmed` if it did not.
 */
bool audit_timed_pass(const worker_t *timed, job_result_t *result);

#endif

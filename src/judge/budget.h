/*
 * --time-budget: one limit on all of an allocator's jobs, which are then checked in order. The
 * checks may use half of it. The other half is kept for auditing and timing the jobs that passed.
 */
#ifndef JUDGE_BUDGET_H
#define JUDGE_BUDGET_H

#include "judge/result.h"

/* Limits a checked pass to what is left. False if nothing is. */
bool budget_allows(const budget_t *used, plan_t *plan);
void budget_charge(budget_t *used, const worker_t *worker);

/* Limits a later pass to a few times what the job's checks took. */
void budget_limit_later_pass(const job_result_t *job, plan_t *plan);

bool budget_fail(const machine_t *machine, job_result_t *job, size_t op); /* returns false */

#endif

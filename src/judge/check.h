/* Checks an allocator on one job. Its failure goes in the result; the machine's is a fail(). */
#ifndef JUDGE_CHECK_H
#define JUDGE_CHECK_H

#include "judge/result.h"

/* The second shows a global that mm_init forgets to reset. */
enum { CHECKED_PASSES = 2 };

/* Uses the allocator, the build and the machine of `whole`. */
bool check_job(const result_t *whole, job_result_t *result, budget_t *used);

/* False, with the verdict, if the allocator did not compile or lacks a required function. */
bool check_can_start(const build_t *build, job_result_t *result);

/* The same, or if the build breaks a rule or cannot take this job: all that needs no replay. */
bool check_build(const result_t *whole, const build_t *build, job_result_t *result);

#endif

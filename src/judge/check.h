/* Checks an allocator on one job. Its failure goes in the result; the machine's is a fail(). */
#ifndef JUDGE_CHECK_H
#define JUDGE_CHECK_H

#include "judge/result.h"

/* The second shows a global that mm_init forgets to reset. */
enum { CHECKED_PASSES = 2 };

/* Uses the allocator, the build and the machine of `whole`. */
bool check_job(const result_t *whole, job_result_t *result);

/* False, with the verdict, if the allocator did not compile or lacks a required function. */
bool check_can_start(const build_t *build, job_result_t *result);

#endif

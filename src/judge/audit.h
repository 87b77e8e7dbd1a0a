/*
 * The checked passes believe what a worker says, so they can be forged. The audit repeats each
 * trace that passed, in lockstep, and believes only what it sees. The worse of the two counts.
 */
#ifndef JUDGE_AUDIT_H
#define JUDGE_AUDIT_H

#include "judge/result.h"

bool audit(result_t *result, size_t threads);

/*
 * A timed pass cannot be watched, so its time counts only if it placed every block as an audited
 * pass did. Takes a worker whose timed pass was valid, and sets `unconfirmed` if it did not.
 */
bool audit_timed_pass(const worker_t *timed, job_result_t *result);

#endif

/* Judges one pass, from the addresses that the worker logged and the way that it ended. */
#ifndef JUDGE_PASS_H
#define JUDGE_PASS_H

#include "judge/result.h"

/*
 * Returns whether the pass was valid. If it was, its heap size counts in `result` unless an
 * earlier pass needed more. If not, its first error is recorded there.
 * `known` is NULL, or the addresses of a pass that was valid, which spares checking the same again.
 */
bool judge_pass(const worker_t *worker, const uint64_t *known, job_result_t *result);

#endif

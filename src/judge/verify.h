/* Judges one pass, from the addresses that the worker logged and the way that it ended. */
#ifndef JUDGE_VERIFY_H
#define JUDGE_VERIFY_H

#include "judge/result.h"
#include "judge/worker.h"

/*
 * Returns whether the pass was valid. If it was, its heap size counts in `result` unless an
 * earlier pass needed more. If not, its first error is recorded there.
 * `known` is NULL, or the addresses of a pass that was valid, which spares checking the same again.
 */
bool verify_pass(const worker_t *worker, const uint64_t *known, trace_result_t *result);

/* Alignment, bounds and overlap of the calls that returned. In placement.c. */
bool verify_placement(const worker_t *worker, trace_result_t *result);

/* The same where there is no simulated heap, and so no bounds. In foreign.c. */
bool verify_foreign_placement(const worker_t *worker, trace_result_t *result);

#endif

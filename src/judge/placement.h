/* The verdict on alignment, bounds and overlap, for the calls of a trace that returned. */
#ifndef JUDGE_PLACEMENT_H
#define JUDGE_PLACEMENT_H

#include "judge/result.h"

/* Returns whether all were sound. If not, records the first fault in `result`. */
bool judge_placements(const worker_t *worker, job_result_t *result);

/* The lowest block with a byte between the addresses, live before `op` and after it; or NO_BLOCK.
 */
uint32_t block_within(const worker_t *worker, uint32_t op, uint64_t start, uint64_t end);

#endif

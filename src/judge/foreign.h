/* What placement.h does, for an allocator that has no simulated heap. */
#ifndef JUDGE_FOREIGN_H
#define JUDGE_FOREIGN_H

#include "judge/result.h"

bool judge_foreign_placements(const worker_t *worker, job_result_t *result);

#endif

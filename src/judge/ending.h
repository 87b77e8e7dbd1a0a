/* The verdict on the way that a pass ended: a crash, a hang, a damaged payload and so on. */
#ifndef JUDGE_ENDING_H
#define JUDGE_ENDING_H

#include "judge/result.h"

/* Returns whether the pass ran to its end. If not, records why in `result`. */
bool judge_ending(const worker_t *worker, job_result_t *result);

#endif

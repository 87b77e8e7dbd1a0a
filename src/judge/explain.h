#ifndef JUDGE_EXPLAIN_H
#define JUDGE_EXPLAIN_H

#include "judge/result.h"

/*
 * Replays the first trace of a checked result on a build whose MM_EXPLAIN prints, and writes a line
 * for each op. With `only_op` (from 1), it writes that op's line alone, and then the heap's state.
 */
bool judge_explain(const result_t *result, size_t only_op, FILE *stream);

#endif

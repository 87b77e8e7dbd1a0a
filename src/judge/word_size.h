/* Builds an allocator and checks it on all its jobs, at the word size that suits it. */
#ifndef JUDGE_WORD_SIZE_H
#define JUDGE_WORD_SIZE_H

#include "judge/result.h"

/* Checks `threads` jobs at once, with a progress step for each. Fails for the machine's faults. */
bool check_at_best_size(result_t *result, size_t threads);

/* Makes the build that is checked, at that word size. */
bool build_for_checking(build_t *build, const allocator_t *allocator, const machine_t *machine,
                        unsigned bits);

#endif

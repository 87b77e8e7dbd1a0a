/* Collectors are built, checked and diagnosed as allocators are. This is how they are measured. */
#ifndef JUDGE_COLLECTORS_H
#define JUDGE_COLLECTORS_H

#include "judge/result.h"

/* Times each workload that passed, and finds its pauses. A progress step for each. */
bool judge_pauses(result_t *result);

#endif

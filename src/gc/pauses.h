/* Collectors are built, checked and diagnosed as allocators are. This is how they are measured. */
#ifndef GC_PAUSES_H
#define GC_PAUSES_H

#include "judge/result.h"

/* Times each workload that passed, and finds its pauses. A progress step for each. */
bool measure_pauses(result_t *result);

#endif

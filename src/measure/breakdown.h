/* Finds where the heap went, on each trace that passed. */
#ifndef MEASURE_BREAKDOWN_H
#define MEASURE_BREAKDOWN_H

#include "judge/result.h"

bool measure_breakdown(result_t *result);

#endif

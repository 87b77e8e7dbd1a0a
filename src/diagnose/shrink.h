#ifndef DIAGNOSE_SHRINK_H
#define DIAGNOSE_SHRINK_H

#include "judge/result.h"

/*
 * Makes a trace that gets the same verdict as `failed`, and from which no block, realloc or free
 * can be dropped without losing it.
 */
bool shrink(const result_t *result, const job_result_t *failed, trace_t *smallest);

#endif

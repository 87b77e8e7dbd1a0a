/* Adds to each failure the line to blame, its stack, and a hint. */
#ifndef DIAGNOSE_DIAGNOSE_H
#define DIAGNOSE_DIAGNOSE_H

#include "judge/result.h"

bool diagnose(result_t *result, size_t threads);

#endif

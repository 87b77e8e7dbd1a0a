/* For -D: bugs that have done no harm yet, on the traces that pass. */
#ifndef DIAGNOSE_WARNINGS_H
#define DIAGNOSE_WARNINGS_H

#include "judge/result.h"

/* Takes a watched build. */
bool find_warnings(result_t *result, const build_t *watched, size_t threads);

#endif

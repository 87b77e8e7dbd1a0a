/* Looks behind each failure for its cause, and tells the story of the clearest one. */
#ifndef DIAGNOSE_CAUSE_H
#define DIAGNOSE_CAUSE_H

#include "judge/result.h"

/* Takes a watched build. A failure whose cause is not found is left as it is. */
bool find_causes(result_t *result, const build_t *watched, size_t threads);

#endif

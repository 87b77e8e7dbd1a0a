/* From a worker's code addresses to the allocator's own functions, files and lines. */
#ifndef DIAGNOSE_STACK_H
#define DIAGNOSE_STACK_H

#include "judge/result.h"

/* Replaces the failure's source and stack, unless none of the frames is the allocator's. */
bool locate_failure(failure_t *failure, const status_t *status, const build_t *build,
                    const allocator_t *allocator);

#endif

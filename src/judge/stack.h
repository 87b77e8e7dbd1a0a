/* From a worker's code addresses to the allocator's own functions, files and lines. */
#ifndef JUDGE_STACK_H
#define JUDGE_STACK_H

#include "judge/result.h"

/* Replaces the failure's source and stack, unless none of the frames is the allocator's. */
bool locate_failure(failure_t *failure, const status_t *status, const build_t *build,
                    const allocator_t *allocator);

/* "file:line" as the user knows the file, from a tool's absolute form. NULL if it is not theirs. */
char *own_place(const allocator_t *allocator, const char *place);

#endif

/* Which course's interface a file was written for, read from its preprocessed text. */
#ifndef SOURCE_DIALECT_H
#define SOURCE_DIALECT_H

#include "source/checker.h"

typedef struct {
    strings_t flags;     /* for the compiler: they make our headers agree with the file */
    strings_t renames;   /* for objcopy: they give its functions the names that the worker calls */
    char *prefix;        /* of its malloc and free, as its author knows them: "mm_", "my" or "" */
    strings_t functions; /* malloc and the rest under that prefix, unless it is ours */
    checker_t checker;
} dialect_t;

bool dialect_defines_malloc(const strings_t *tokens); /* under any name */

void dialect_detect(dialect_t *dialect, const char *preprocessed);

#endif

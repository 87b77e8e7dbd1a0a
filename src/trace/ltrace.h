/* Reads the lines of ltrace's log, whichever of its flags added to them. */
#ifndef TRACE_LTRACE_H
#define TRACE_LTRACE_H

#include "trace/converter.h"

/* Start as {.converter = ...}. */
typedef struct {
    converter_t *converter;
    unsigned long process; /* the first that the log names */
    size_t foreign_lines;  /* from other processes or threads */
    size_t left_out;       /* calls that allocate, but whose line lacks the size or the address */

    /* The outermost call that has not returned. Those that it makes are its own business. */
    size_t depth, function;
    uint64_t arguments[3];
} ltrace_t;

/* Passes over a line that is no allocation or free. Fails, with the cause alone, on a garbled one.
 */
bool ltrace_read(ltrace_t *log, const char *line);

#endif

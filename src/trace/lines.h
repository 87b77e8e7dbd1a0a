/* Splits a trace file into lines of fields, in constant memory, dropping comments and blanks. */
#ifndef TRACE_LINES_H
#define TRACE_LINES_H

#include "trace/trace.h"

enum { LINE_MAX_FIELDS = 5 }; /* one more than any valid line has; later ones are not kept */

typedef struct {
    FILE *stream;    /* start as {.stream = ...} */
    bool narrows;    /* read UTF-16 as if it were ASCII: good enough to tell what a file is */
    uint32_t number; /* of the current line, from 1 */
    bool unfinished; /* the file ended before the line did */
    const char *fields[LINE_MAX_FIELDS];
    size_t field_count;
    char text[TRACE_MAX_LINE_BYTES + 1];
} lines_t;

/* Moves to the next line that has fields; at the end there are none. Fails with the cause alone. */
bool lines_next(lines_t *lines);

#endif

/* A trace in memory, and its file format, which docs/traces.md describes. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "trace/op.h"

/* The values are those of the file's header. */
typedef enum { WEIGHT_NONE, WEIGHT_BOTH, WEIGHT_UTILIZATION, WEIGHT_SPEED } weight_t;

/* How the file spelled an op, for messages. */
typedef struct {
    uint32_t line;
    uint32_t id; /* NO_BLOCK for "-1" */
} origin_t;

typedef struct {
    char *path; /* as the user gave it */
    char *name; /* the last component of the path */
    weight_t weight;
    op_t *ops;
    origin_t *origins; /* one for each op */
    size_t op_count;
    uint64_t peak_payload; /* the most bytes live at once; saturates */
    size_t peak_op;        /* the first op after which that many are live */
} trace_t;

/* Fails with "path:line: cause", leaving nothing to free. Oddities get a warning on stderr. */
bool trace_read(const char *path, trace_t *trace);

void trace_write(const trace_t *trace, FILE *stream);
void trace_free(trace_t *trace);

#endif

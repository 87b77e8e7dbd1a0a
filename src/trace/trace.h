/* A trace in memory, and how it is written to a file. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "trace/op.h"

enum {
    TRACE_MAX_OPS = 20000000, /* each takes 24 bytes of the driver's memory */
    TRACE_MAX_LINES = 100000000,
    TRACE_MAX_LINE_BYTES = 4096
};

#define TRACE_MAX_ID (NO_BLOCK - 1)

/* The numbers before the first op, in a file that has a header. */
enum { TRACE_HEADER_NUMBERS = 4 };

/* Readers tell the two header orders apart by a first number this large. */
enum { LEAST_HEAP_HINT = 100 };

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
    bool hidden; /* reports may give its verdict and ratios, and nothing else */
    op_t *ops;
    origin_t *origins; /* one for each op */
    size_t op_count;
    uint64_t peak_payload; /* the most bytes live at once; saturates */
    size_t peak_op;        /* the first op after which that many are live */
} trace_t;

/* Writes the header in the 2002 order, which most drivers read. */
void trace_write(const trace_t *trace, FILE *stream);

/* One more than the highest id that is allocated: what a header gives as its id count. */
uint64_t trace_id_limit(const trace_t *trace);

bool trace_save(const trace_t *trace, const char *path); /* NULL or "-" is stdout */

/* For each op, the op that began its block's life, before any realloc. */
uint32_t *trace_births(const trace_t *trace);

void trace_rename(trace_t *trace, const char *path);
void trace_free(trace_t *trace);

#endif

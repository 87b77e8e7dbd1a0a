/*
 * Seeded traces. A shape and its parameters give the same trace on every machine. It holds only
 * mallocs, reallocs and frees, with positive sizes, on live ids, and it frees everything.
 */
#ifndef TRACE_GENERATE_H
#define TRACE_GENERATE_H

#include "trace/trace.h"

enum { GENERATE_DEFAULT_OPS = 30000, GENERATE_MAX_SIZE = 1 << 30 };

typedef struct {
    uint64_t least, most; /* both included */
} range_t;

/* Except in the seed, 0 asks for the shape's default. */
typedef struct {
    uint64_t seed;
    uint64_t ops;      /* the trace has this many, or one fewer */
    range_t sizes;     /* every request lies within it */
    uint64_t lifetime; /* in the shape's own unit */
} shape_params_t;

typedef struct generator generator_t;

typedef struct {
    const char *name, *description;
    void (*run)(generator_t *generator);
    range_t sizes;
    uint64_t lifetime; /* 0 if the shape takes none */
} shape_t;

/* Fails, leaving nothing to free, if a parameter is out of range or means nothing to the shape. */
bool trace_generate(const shape_t *shape, shape_params_t params, trace_t *trace);

#endif

/* The traces of one run. */
#ifndef TRACE_SUITE_H
#define TRACE_SUITE_H

#include "trace/trace.h"

typedef struct {
    trace_t *traces;
    size_t count;
} suite_t;

/*
 * Adds a file, or a folder's traces in name order, to a suite that started as {0}. In a folder,
 * what is plainly no trace is passed over, and what cannot be looked into gets a warning.
 * Finding none is an error.
 */
bool suite_add(suite_t *suite, const char *path);

/* Refuses a scored trace whose payload alone exceeds the heap limit: no allocator could run it. */
bool suite_fits(const suite_t *suite, uint64_t heap_limit);

#endif

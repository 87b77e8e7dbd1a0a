/*
 * Turns a log of a program's calls, which name blocks by address, into a trace. A log may start
 * late or have gaps, so it is never refused: what makes no sense is mended or dropped.
 */
#ifndef TRACE_SCRIBE_H
#define TRACE_SCRIBE_H

#include "trace/builder.h"

typedef struct {
    uint64_t address; /* 0 in an empty slot */
    uint32_t id;      /* NO_BLOCK while nothing lives there */
} resident_t;

typedef struct {
    builder_t builder;
    uint64_t limit; /* on ops; later calls are ignored */
    bool plain;     /* as the default traces: no calloc, no size 0, and all freed at the end */
    bool full;
    uint64_t live, strangers; /* strangers: frees of blocks that the log never allocated */
    uint32_t next_id, freed_below;
    resident_t *residents; /* a hash table */
    size_t slots, used;
} scribe_t;

/* A `limit` of 0 is the most that a trace may have. */
scribe_t scribe_start(trace_t *trace, const char *path, uint64_t limit, bool plain);
void scribe_finish(scribe_t *scribe);

/* An address of 0 is a failed allocation, or free(NULL); neither leaves an op. */
void scribe_allocate(scribe_t *scribe, op_kind_t kind, uint64_t address, uint64_t size);
void scribe_free(scribe_t *scribe, uint64_t address);
void scribe_free_all(scribe_t *scribe);
void scribe_realloc(scribe_t *scribe, uint64_t old, uint64_t address, uint64_t size);

/* A realloc in two steps, between which another thread may be given the old address. */
uint32_t scribe_lift(scribe_t *scribe, uint64_t old);
void scribe_settle(scribe_t *scribe, uint32_t id, uint64_t old, uint64_t address, uint64_t size);

/* Reads a log of glibc's mtrace, or of valgrind --trace-malloc. In import.c. */
bool scribe_import(scribe_t *scribe, FILE *log, const char *path);

#endif

/*
 * Turns a log of a program's calls, which name blocks by address, into a trace. A log may start
 * late or have gaps, so it is never refused: what makes no sense is mended or dropped.
 */
#ifndef TRACE_CONVERTER_H
#define TRACE_CONVERTER_H

#include "trace/builder.h"

typedef struct {
    uint64_t address; /* 0 in an empty slot */
    uint32_t id;      /* NO_BLOCK while nothing lives there */
} slot_t;

typedef struct {
    builder_t builder;
    uint64_t limit; /* on ops; later calls are ignored */
    bool plain;     /* as the default traces: no calloc, no size 0, and all freed at the end */
    bool full;
    uint64_t live, unknown_frees; /* unknown_frees: frees of blocks that the log never allocated */
    uint32_t next_id, freed_below;
    slot_t *table; /* a hash table */
    size_t slots, used;
} converter_t;

/* A `limit` of 0 is the most that a trace may have. */
converter_t converter_start(trace_t *trace, const char *path, uint64_t limit, bool plain);
void converter_finish(converter_t *converter);

/* An address of 0 is a failed allocation, or free(NULL); neither leaves an op. */
void converter_allocate(converter_t *converter, op_kind_t kind, uint64_t address, uint64_t size);
void converter_free(converter_t *converter, uint64_t address);
void converter_free_all(converter_t *converter);
void converter_realloc(converter_t *converter, uint64_t old, uint64_t address, uint64_t size);

/* A realloc in two steps, between which another thread may be given the old address. */
uint32_t converter_take(converter_t *converter, uint64_t old);
void converter_finish_realloc(converter_t *converter, uint32_t id, uint64_t old, uint64_t address,
                              uint64_t size);

#endif

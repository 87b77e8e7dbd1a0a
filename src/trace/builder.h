/*
 * Builds a trace from ops that name their blocks by id, as files and generators do, and refuses
 * those that no correct program could make.
 */
#ifndef TRACE_BUILDER_H
#define TRACE_BUILDER_H

#include "trace/trace.h"

typedef struct {
    trace_t *trace;
    uint64_t live_payload;
    size_t id_count; /* different ids that have been allocated */

    /* A hash table of each id's latest op, plus 1; 0 is an empty slot. The op holds the key. */
    uint32_t *slots;
    size_t slot_count; /* a power of two */
} builder_t;

typedef enum {
    ID_UNUSED,
    ID_LIVE,
    ID_NULL, /* reallocated to size 0 */
    ID_FREED
} id_state_t;

/* Starts `trace` empty and scored on both measures. */
builder_t builder_start(trace_t *trace, const char *path);
void builder_finish(builder_t *builder);

/*
 * Fails with the cause alone; the caller knows the place. An id that is unused or holds NULL
 * stands for NULL in a realloc or a free, and so does NO_BLOCK in a free.
 */
bool builder_add(builder_t *builder, op_kind_t kind, origin_t origin, uint64_t size);

id_state_t builder_state(const builder_t *builder, uint32_t id);
uint64_t builder_size(const builder_t *builder, uint32_t id); /* 0 unless it is live */

#endif

/* What only the files of this folder share. */
#ifndef TRACE_PRIVATE_H
#define TRACE_PRIVATE_H

#include "trace/trace.h"

/* ---- trace.c ---- */

enum { TRACE_MAX_OPS = 20000000 }; /* each takes 24 bytes of the driver's memory */

/* Readers tell the two header orders apart by a first number this large. */
enum { LEAST_HEAP_HINT = 100 };

/* One more than the highest id that is allocated: what a header gives as its id count. */
uint64_t trace_id_limit(const trace_t *trace);

typedef enum {
    ID_UNUSED,
    ID_LIVE,
    ID_NULL, /* reallocated to size 0 */
    ID_FREED
} id_state_t;

id_state_t builder_state(const builder_t *builder, uint32_t id);
uint64_t builder_size(const builder_t *builder, uint32_t id); /* 0 unless it is live */

/* Adds an op that is in no file yet, with the line that it would get. An unsound one is dropped. */
void builder_emit(builder_t *builder, op_kind_t kind, uint32_t id, uint64_t size);

void builder_emit_frees(builder_t *builder, uint32_t id_limit); /* of each live id below that */

/* ---- read.c ---- */

/* Fails with "path:line: cause". Oddities get a warning on stderr. */
bool trace_read(const char *path, trace_t *trace);

/* ---- import.c ---- */

void converter_realloc(converter_t *converter, uint64_t old, uint64_t address, uint64_t size);

#endif

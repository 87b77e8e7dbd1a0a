/* What only the files of this folder share. */
#ifndef TRACE_PRIVATE_H
#define TRACE_PRIVATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "trace/trace.h"

/* ---- trace.c ---- */

#define TRACE_MAX_ID (NO_BLOCK - 1)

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

/* ---- import.c ---- */

void converter_realloc(converter_t *converter, uint64_t old, uint64_t address, uint64_t size);

/* ---- logs.c ---- */

/* Reads what valgrind --trace-malloc=yes prints after the "--4711-- " of each line. */

typedef enum { CALL_MALLOC, CALL_CALLOC, CALL_REALLOC, CALL_FREE, CALL_QUERY } call_kind_t;

typedef struct {
    call_kind_t kind;
    uint64_t pointer, size;
    bool overflows; /* its count times its size does not fit in 64 bits */
    bool echoes;    /* its result is printed twice */
} call_t;

/* Start as {.converter = ...}. */
typedef struct {
    converter_t *converter;
    call_t *waiting; /* for their results, latest last: another thread's calls may come between */
    size_t waiting_count;
    bool echo_due;
    uint64_t last_result;
    size_t nameless; /* results with no call before them, which is how 3.25 logs valloc */
} valgrind_t;

/* Fails, with the cause alone, on an allocation or a free that it does not understand. */
bool valgrind_read(valgrind_t *log, const char *text);

/* How many allocations lack a size or an address in the log, and so are not in the trace. */
size_t valgrind_left_out(const valgrind_t *log);

/* Reads the lines of ltrace's log, whichever of its flags added to them. */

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

#include "trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"

/* Readers tell the two header orders apart by a first number this large. */
enum { LEAST_HEAP_HINT = 100 };

uint64_t trace_id_limit(const trace_t *trace)
{
    uint64_t limit = 0;

    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind != OP_FREE && trace->origins[i].id >= limit)
            limit = (uint64_t)trace->origins[i].id + 1;
    return limit;
}

void trace_write(const trace_t *trace, FILE *stream)
{
    static const char LETTERS[] = {[OP_MALLOC] = 'a', [OP_CALLOC] = 'c', [OP_REALLOC] = 'r'};
    uint64_t hint = trace->peak_payload < LEAST_HEAP_HINT ? LEAST_HEAP_HINT : trace->peak_payload;

    fprintf(stream, "%" PRIu64 "\n%" PRIu64 "\n%zu\n%d\n", hint, trace_id_limit(trace),
            trace->op_count, (int)trace->weight);
    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];

        if (op->kind != OP_FREE)
            fprintf(stream, "%c %u %" PRIu64 "\n", LETTERS[op->kind], trace->origins[i].id,
                    op->size);
        else if (op->block != NO_BLOCK)
            fprintf(stream, "f %u\n", trace->origins[i].id);
        else
            fputs("f -1\n", stream);
    }
}

void trace_rename(trace_t *trace, const char *path)
{
    free(trace->path);
    free(trace->name);
    trace->path = text_copy(path);
    trace->name = text_copy(path_name(path));
}

void trace_free(trace_t *trace)
{
    free(trace->path);
    free(trace->name);
    free(trace->ops);
    free(trace->origins);
    *trace = (trace_t){0};
}

/* Writes, renames and frees a trace. read.c reads one. */
#include "trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/memory.h"

uint64_t trace_id_limit(const trace_t *trace)
{
    uint64_t limit = 0;

    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind != OP_FREE && trace->origins[i].id >= limit)
            limit = (uint64_t)trace->origins[i].id + 1;
    return limit;
}

/* Writes backwards from `end`. With fprintf, recording a program would take twice as long. */
static char *prepend_number(char *end, uint64_t number)
{
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    *--end = ' ';
    return end;
}

void trace_write(const trace_t *trace, FILE *stream)
{
    uint64_t hint = trace->peak_payload < LEAST_HEAP_HINT ? LEAST_HEAP_HINT : trace->peak_payload;
    char line[64];

    line[sizeof line - 1] = '\n';

    fprintf(stream, "%" PRIu64 "\n%" PRIu64 "\n%zu\n%d\n", hint, trace_id_limit(trace),
            trace->op_count, (int)trace->weight);
    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];
        char *at = line + sizeof line - 1;

        if (op->kind == OP_FREE && op->block == NO_BLOCK) {
            fputs("f -1\n", stream);
            continue;
        }
        if (op->kind != OP_FREE)
            at = prepend_number(at, op->size);
        at = prepend_number(at, trace->origins[i].id);
        *--at = OP_LETTERS[op->kind];
        fwrite_unlocked(at, 1, (size_t)(line + sizeof line - at), stream);
    }
}

bool trace_save(const trace_t *trace, const char *path)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    trace_write(trace, output.stream);
    return output_close(&output);
}

uint32_t *trace_births(const trace_t *trace)
{
    uint32_t *births = allocate(trace->op_count, sizeof *births);

    for (uint32_t i = 0; i < trace->op_count; i++)
        births[i] = trace->ops[i].block == NO_BLOCK ? i : births[trace->ops[i].block];
    return births;
}

void trace_rename(trace_t *trace, const char *path)
{
    trace->path = text_copy(path);
    trace->name = text_copy(path_name(path));
}

void trace_free(trace_t *trace)
{
    release(trace->path);
    release(trace->name);
    release(trace->ops);
    release(trace->origins);
    *trace = (trace_t){0};
}

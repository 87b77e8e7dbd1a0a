/* Names ops, blocks, addresses and source lines. */
#include "judge/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define MEMLIB_CONTROL
#include "memlib.h"

static phrase_t phrase(const char *pattern, ...) PRINTF_LIKE(1);

static phrase_t phrase(const char *pattern, ...)
{
    phrase_t result;
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(result.text, sizeof result.text, pattern, arguments);
    va_end(arguments);
    return result;
}

static int64_t id_of(const trace_t *trace, size_t op)
{
    return trace->origins[op].id == NO_BLOCK ? -1 : (int64_t)trace->origins[op].id;
}

phrase_t describe_step(const step_t *step)
{
    if (step->kind == STEP_NEW)
        return phrase("root %u = gc_alloc(%u, %u)", step->target, step->slot, step->bytes);
    if (step->kind == STEP_LOAD)
        return phrase("root %u = gc_read(root %u, %u)", step->target, step->holder, step->slot);
    if (step->kind == STEP_STORE)
        return phrase("gc_write(root %u, %u, root %u)", step->holder, step->slot, step->target);
    return phrase("root %u = NULL", step->target);
}

phrase_t describe_op(const trace_t *trace, size_t op)
{
    const op_t *it = &trace->ops[op];

    if (it->kind == OP_FREE)
        return phrase("f %" PRId64, id_of(trace, op));
    return phrase("%c %" PRId64 " %" PRIu64, OP_LETTERS[it->kind], id_of(trace, op), it->size);
}

phrase_t describe_block(const trace_t *trace, uint32_t block)
{
    uint64_t size = trace->ops[block].size;

    return phrase("block %" PRId64 " (%" PRIu64 " byte%s, %s at %s:%" PRIu32 ")",
                  id_of(trace, block), size, size == 1 ? "" : "s",
                  trace->ops[block].kind == OP_REALLOC ? "reallocated" : "allocated", trace->name,
                  trace->origins[block].line);
}

phrase_t describe_address(const worker_t *worker, uint64_t address)
{
    uint64_t start = worker->status.heap_start;

    if (start && address >= start && address - start < heap_span(&worker->orders) + MEM_GUARD_BYTES)
        return phrase("heap+0x%" PRIx64, address - start);
    if (start && address < start && start - address <= MEM_GUARD_BYTES)
        return phrase("heap-0x%" PRIx64, start - address);
    return phrase("0x%" PRIx64, address);
}

const char *function_of(const op_t *op, const machine_t *machine)
{
    static const char *const names[] = {[OP_MALLOC] = "mm_malloc",
                                        [OP_CALLOC] = "mm_calloc",
                                        [OP_REALLOC] = "mm_realloc",
                                        [OP_FREE] = "mm_free"};

    if (op->kind == OP_REALLOC && machine->without_realloc)
        return op->size ? "mm_malloc" : "mm_free";
    return names[op->kind];
}

char *describe_place(const allocator_t *allocator, const char *place)
{
    const char *folder = allocator->sources.folder;

    if (!place || !text_starts(place, folder) || !strchr(place, ':'))
        return NULL;

    const char *colon = strrchr(place, ':');
    long line = strtol(colon + 1, NULL, 10); /* "(discriminator 2)" may follow */

    if (line <= 0)
        return NULL;
    place += strlen(folder);
    while (text_starts(place, "/") || text_starts(place, "./"))
        place++;
    return text_format("%.*s:%ld", (int)(colon - place), place, line);
}

/* Names ops, blocks, addresses, source lines and functions. */
#include "judge/judge_private.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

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
    if (it->aligned)
        return phrase("m %" PRId64 " %" PRIu64 " %" PRIu64, id_of(trace, op), it->size,
                      op_alignment(it));
    return phrase("%c %" PRId64 " %" PRIu64, op_letter(it), id_of(trace, op), it->size);
}

phrase_t describe_block(const trace_t *trace, uint32_t block)
{
    uint64_t size = trace->ops[block].size;

    return phrase("block %" PRId64 " (%" PRIu64 " byte%s, %s at %s:%" PRIu32 ")",
                  id_of(trace, block), size, size == 1 ? "" : "s",
                  trace->ops[block].kind == OP_REALLOC ? "reallocated" : "allocated", trace->name,
                  trace->origins[block].line);
}

bool is_near_heap(const worker_t *worker, uint64_t address)
{
    uint64_t start = worker->status.heap_start;

    if (!start)
        return false;
    if (address < start)
        return start - address <= MEM_GUARD_BYTES;
    return address - start < heap_span(&worker->orders) + MEM_GUARD_BYTES;
}

phrase_t describe_address(const worker_t *worker, uint64_t address)
{
    uint64_t start = worker->status.heap_start;

    if (!is_near_heap(worker, address))
        return phrase("0x%" PRIx64, address);
    if (address < start)
        return phrase("heap-0x%" PRIx64, start - address);
    return phrase("heap+0x%" PRIx64, address - start);
}

phrase_t describe_line(const frame_t *frame)
{
    assert(frame->file);
    return phrase("%s:%u", frame->file, frame->line);
}

phrase_t describe_frame(const frame_t *frame)
{
    assert(frame->file && frame->function);
    return phrase("%s:%u in %s()", frame->file, frame->line, frame->function);
}

const char *function_of(const op_t *op, const build_t *build)
{
    static const char *const names[] = {[OP_MALLOC] = "mm_malloc",
                                        [OP_CALLOC] = "mm_calloc",
                                        [OP_REALLOC] = "mm_realloc",
                                        [OP_FREE] = "mm_free"};

    if (op->kind == OP_REALLOC && build->without_realloc)
        return op->size ? "mm_malloc" : "mm_free";
    if (op->kind == OP_CALLOC && build->worker && !symbols_export(&build->symbols, "mm_calloc"))
        return "mm_malloc";
    return op->aligned ? "mm_memalign" : names[op->kind];
}

const char *name_in_file(const build_t *build, const char *function)
{
    for (entry_t entry = 0; entry < build->names.count && !build->foreign; entry++)
        if (text_equal(function, ENTRY_NAMES[entry]))
            return build->names.items[entry];
    return function;
}

const char *function_called(const worker_t *worker, size_t op)
{
    const plan_t *plan = &worker->plan;

    if (op == IN_INIT)
        return name_in_file(plan->build, "mm_init");
    assert(job_ops(&plan->job) && op < plan->job.length);
    return name_in_file(plan->build, function_of(&job_ops(&plan->job)->ops[op], plan->build));
}

const char *refusal_of(const build_t *build)
{
    return build->memory == MEMORY_MEM_MAP ? "NULL" : "(void *)-1";
}

const char *memory_source_of(const build_t *build)
{
    strings_t sources = {0};

    if (build->memory == MEMORY_REGION)
        return NULL;
    if (!build->memory || build->memory & MEMORY_MEM_SBRK)
        return "mem_sbrk";
    for (unsigned kind = 0; kind < MEMORY_KINDS; kind++)
        if (build->memory & ~(unsigned)MEMORY_REGION & 1U << kind)
            strings_add(&sources, MEMORY_NAMES[kind]);
    return strings_join(&sources, " or ");
}

/* Results, and the words for what is in them. */
#include "judge/judge_private.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define MEMLIB_CONTROL
#include "base/base.h"
#include "compile/compile.h"
#include "memlib.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- Results ---- */

/* Makes and fills results. */

const char *verdict_name(verdict_t verdict)
{
    static const char *const names[] = {
        [VERDICT_VALID] = "valid",
        [VERDICT_MISALIGNED] = "misaligned",
        [VERDICT_OUTSIDE_HEAP] = "outside-heap",
        [VERDICT_OVERLAP] = "overlap",
        [VERDICT_PAYLOAD_CORRUPTED] = "payload-corrupted",
        [VERDICT_REALLOC_LOST_DATA] = "realloc-lost-data",
        [VERDICT_CALLOC_NOT_ZEROED] = "calloc-not-zeroed",
        [VERDICT_CHECKER_FAILED] = "checker-failed",
        [VERDICT_OBJECT_LOST] = "object-lost",
        [VERDICT_WRONG_EDGE] = "wrong-edge",
        [VERDICT_OUT_OF_MEMORY] = "out-of-memory",
        [VERDICT_CRASH] = "crash",
        [VERDICT_TIMEOUT] = "timeout",
        [VERDICT_EXITED] = "exited",
        [VERDICT_RULE_VIOLATION] = "rule-violation",
        [VERDICT_COMPILE_ERROR] = "compile-error",
        [VERDICT_MISSING_FUNCTION] = "missing-function",
        [VERDICT_SKIPPED] = "skipped",
    };

    assert(verdict < COUNT(names) && names[verdict]);
    return names[verdict];
}

bool causes_are_alike(const cause_t *a, const cause_t *b)
{
    if (!a->message || !b->message)
        return false;
    return text_equal(strrchr(a->stack.items[0], ' '), strrchr(b->stack.items[0], ' '));
}

bool job_fail(job_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *message = text_format_list(pattern, arguments);
    va_end(arguments);
    result->verdict = verdict;
    result->failure = (failure_t){.op = op, .message = message};
    result->utilization = result->seconds = NAN;
    return false;
}

bool job_failed(const job_result_t *result)
{
    return result->verdict != VERDICT_VALID && result->verdict != VERDICT_SKIPPED;
}

const job_result_t *first_failure(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (job_failed(&result->jobs[i]))
            return &result->jobs[i];
    return NULL;
}

double job_speed_ratio(const job_result_t *result)
{
    return result->reference_seconds / result->seconds;
}

double job_ops_per_second(const job_result_t *result)
{
    return (double)result->job.length / result->seconds;
}

bool job_is_hidden(const job_result_t *result)
{
    return result->job.kind == JOB_TRACE && result->job.trace->hidden;
}

job_result_t job_result_start(job_t job)
{
    return (job_result_t){.job = job,
                          .utilization = NAN,
                          .seconds = NAN,
                          .clock_seconds = NAN,
                          .utilization_over_time = NAN,
                          .reference_seconds = NAN,
                          .libc_seconds = NAN};
}

result_t result_start(const allocator_t *allocator, const machine_t *machine,
                      const scoring_t *scoring)
{
    return (result_t){.allocator = allocator, .machine = machine, .scoring = scoring};
}

void result_add_job(result_t *result, job_t job)
{
    result->jobs = grow(result->jobs, result->count, sizeof *result->jobs);
    result->jobs[result->count++] = job_result_start(job);
}

result_t result_draft(const result_t *result)
{
    result_t draft = *result;

    draft.jobs = allocate(result->count, sizeof *draft.jobs);
    memcpy(draft.jobs, result->jobs, result->count * sizeof *draft.jobs);
    return draft;
}

plan_t plan_for(const result_t *result, const job_result_t *job)
{
    return (plan_t){.build = &result->build,
                    .machine = result->machine,
                    .job = job->job,
                    .extras.format = result->format};
}

bool result_can_walk(const result_t *result)
{
    return result->format.header || symbols_export(&result->build.symbols, "mm_walk");
}

const build_t *fast_build(const result_t *result)
{
    return result->unmetered.worker ? &result->unmetered : &result->build;
}

void result_add_note(result_t *result, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *sentence = text_format_list(pattern, arguments);
    va_end(arguments);
    text_append(&result->note, "%s%s", result->note ? "\n" : "", sentence);
}

void result_add_traces(result_t *result, const suite_t *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        result_add_job(result, job_of_trace(&suite->traces[i], result->machine->heap));
}

/* ---- Words ---- */

/* Names ops, blocks, addresses and source lines. */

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

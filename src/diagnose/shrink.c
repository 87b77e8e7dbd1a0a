/*
 * Tries the trace without half of its parts, then without a quarter, and so on down to one at a
 * time, keeping each cut after which it still fails. A part is first a block's whole life, and
 * then a single realloc or free.
 */
#include "diagnose/shrink.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/progress.h"
#include "judge/check.h"
#include "trace/builder.h"

/* A hang would cost seconds at every try. */
enum { HASTY_CALL_MS = 100 };

typedef struct {
    result_t result; /* a view of the caller's, with our own machine */
    verdict_t verdict;
    trace_t best;
    bool progressed;
} search_t;

/* Copies the first `count` ops, less those that are dropped or whose blocks were never born. */
static trace_t copy_without(const trace_t *trace, size_t count, const bool *dropped)
{
    uint32_t *births = trace_births(trace), *ids = allocate(count, sizeof *ids), next_id = 0;
    trace_t copy;
    builder_t builder = builder_start(&copy, trace->path);

    for (uint32_t i = 0; i < count; i++) {
        const op_t *op = &trace->ops[i];
        origin_t origin = {.line = (uint32_t)copy.op_count + 1 + TRACE_HEADER_NUMBERS};

        if (dropped && (dropped[i] || dropped[births[i]]))
            continue;
        if (births[i] == i)
            ids[i] = op->kind == OP_FREE ? NO_BLOCK : next_id++;
        origin.id = ids[births[i]];
        builder_add(&builder, op->kind, origin, op->size);
    }
    builder_finish(&builder);
    free(births);
    free(ids);
    return copy;
}

/* Keeps the candidate, up to the op where it fails, if it fails in the same way. Frees it. */
static bool try_candidate(search_t *search, trace_t candidate, bool *kept)
{
    job_result_t outcome = job_result_start(job_of_trace(&candidate, search->result.machine->heap));
    bool ran = !candidate.op_count || check_job(&search->result, &outcome);

    *kept = ran && outcome.verdict == search->verdict;
    if (*kept) {
        bool can_stop = outcome.failure.op < IN_INIT && outcome.failure.passes <= 1;

        trace_free(&search->best);
        search->best =
            copy_without(&candidate, can_stop ? outcome.failure.op + 1 : candidate.op_count, NULL);
        search->progressed = true;
    }
    job_result_free(&outcome);
    trace_free(&candidate);
    return ran;
}

/* Leaving blocks unfreed would run any allocator out of memory, which is not the same failure. */
static bool is_part(const search_t *search, const op_t *op, bool whole_blocks)
{
    if (whole_blocks)
        return op->block == NO_BLOCK;
    return op->block != NO_BLOCK && search->verdict != VERDICT_OUT_OF_MEMORY;
}

/* Drops each run of `length` parts in turn. */
static bool sweep(search_t *search, bool whole_blocks, size_t length)
{
    for (size_t first = 0;;) {
        const trace_t *best = &search->best;
        bool *dropped = allocate(best->op_count, sizeof *dropped), kept = false;
        size_t parts = 0;

        for (size_t i = 0; i < best->op_count; i++) {
            if (is_part(search, &best->ops[i], whole_blocks)) {
                dropped[i] = parts >= first && parts < first + length;
                parts++;
            }
        }

        bool ran = parts <= first ||
                   try_candidate(search, copy_without(best, best->op_count, dropped), &kept);

        free(dropped);
        if (!ran || parts <= first)
            return ran;
        if (!kept)
            first += length;
    }
}

static bool search_all(search_t *search)
{
    bool ran = true;

    while (ran && search->progressed) {
        search->progressed = false;
        for (int whole_blocks = 1; whole_blocks >= 0; whole_blocks--) {
            size_t length = 1, halvings = 1;

            for (; length < search->best.op_count / 4; length *= 2)
                halvings++;
            progress_begin("shrinking", halvings);
            for (; ran && length; length /= 2) {
                ran = sweep(search, whole_blocks, length);
                progress_step("shrinking");
            }
        }
    }
    progress_end();
    return ran;
}

bool shrink(const result_t *result, const job_result_t *failed, trace_t *smallest)
{
    const trace_t *trace = failed->job.trace;
    machine_t hasty = *result->machine;
    search_t search = {*result, failed->verdict, copy_without(trace, trace->op_count, NULL), true};
    bool kept;

    if (failed->failure.stopped == STOP_HUNG || failed->failure.stopped == STOP_BLOCKED)
        hasty.call_ms = HASTY_CALL_MS;
    search.result.machine = &hasty;

    bool ran = try_candidate(&search, copy_without(trace, trace->op_count, NULL), &kept) &&
               (kept || fail("%s does not fail the same way twice", trace->name)) &&
               search_all(&search);

    *smallest = search.best;
    if (!ran)
        trace_free(smallest);
    return ran;
}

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

/* The effort of a try. */
enum { TRY_EFFORT = 2000, OPS_PER_EFFORT = 4, HANG_EFFORT = 100000 };

typedef struct {
    result_t result; /* a view of the caller's, with our own machine */
    verdict_t verdict;
    trace_t best;
    bool progressed;
    const shrink_limits_t *limits;
    uint64_t effort; /* spent so far */
    double started;
} search_t;

static bool has_budget(const search_t *search)
{
    const shrink_limits_t *limits = search->limits;

    if (limits->effort && search->effort >= limits->effort)
        return false;
    return limits->seconds <= 0 || wall_seconds() - search->started < limits->seconds;
}

static bool is_hang(const failure_t *failure)
{
    return failure->stopped == STOP_HUNG || failure->stopped == STOP_BLOCKED;
}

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
    release(births);
    release(ids);
    return copy;
}

/* Sets *length to how many of its ops it takes to fail in the same way, or to 0 if it does not. */
static bool replay_candidate(search_t *search, const trace_t *candidate, size_t *length)
{
    OWN_ARENA;
    job_result_t outcome = job_result_start(job_of_trace(candidate, search->result.machine->heap));

    *length = 0;
    search->effort += TRY_EFFORT + candidate->op_count / OPS_PER_EFFORT;
    if (candidate->op_count && !check_job(&search->result, &outcome, &(budget_t){0}))
        return false;
    if (is_hang(&outcome.failure))
        search->effort += HANG_EFFORT;
    if (outcome.verdict != search->verdict)
        return true;
    *length = candidate->op_count;
    if (outcome.failure.op < IN_INIT && outcome.failure.passes <= 1)
        *length = outcome.failure.op + 1;
    return true;
}

/* Keeps the candidate, up to the op where it fails, if it fails in the same way. Frees it. */
static bool try_candidate(search_t *search, trace_t candidate, bool *kept)
{
    size_t length;
    bool ran = replay_candidate(search, &candidate, &length);

    *kept = length > 0;
    if (*kept) {
        trace_free(&search->best);
        search->best = copy_without(&candidate, length, NULL);
        search->progressed = true;
        if (search->limits->improved)
            ran = search->limits->improved(&search->best, search->limits->context);
    }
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
    for (size_t first = 0; has_budget(search);) {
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

        release(dropped);
        if (!ran || parts <= first)
            return ran;
        if (!kept)
            first += length;
    }
    return true;
}

/* Sweeps with ever shorter runs. */
static bool sweep_by_halves(search_t *search, bool whole_blocks)
{
    bool shows_progress = search->limits->improved != NULL;
    size_t length = 1, halvings = 1;
    bool ran = true;

    for (; length < search->best.op_count / 4; length *= 2)
        halvings++;
    if (shows_progress)
        progress_begin("shrinking", halvings);
    for (; ran && length; length /= 2) {
        ran = sweep(search, whole_blocks, length);
        if (shows_progress)
            progress_step("shrinking");
    }
    if (shows_progress)
        progress_end();
    return ran;
}

static bool search_all(search_t *search)
{
    while (search->progressed) {
        search->progressed = false;
        if (!sweep_by_halves(search, true) || !sweep_by_halves(search, false))
            return false;
    }
    return true;
}

bool shrink(const result_t *result, const job_result_t *failed, const shrink_limits_t *limits,
            trace_t *smallest)
{
    const trace_t *trace = failed->job.trace;
    machine_t hasty = *result->machine;
    search_t search = {.result = *result,
                       .verdict = failed->verdict,
                       .best = copy_without(trace, trace->op_count, NULL),
                       .limits = limits,
                       .started = wall_seconds()};
    bool kept;

    if (is_hang(&failed->failure))
        hasty.call_ms = HASTY_CALL_MS;
    search.result.machine = &hasty;

    bool ran = try_candidate(&search, copy_without(trace, trace->op_count, NULL), &kept);

    if (ran && !kept)
        ran = fail("%s does not fail the same way twice", trace->name);
    hasty.call_ms = HASTY_CALL_MS; /* a cut can turn any failure into a hang */
    if (ran)
        ran = search_all(&search);
    *smallest = search.best;
    return ran;
}

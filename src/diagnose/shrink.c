/*
 * Tries the trace without half of its parts, then without a quarter, and so on down to one at a
 * time, keeping each cut after which it still fails. A part is first a block's whole life, and
 * then a single realloc or free.
 */
#include "diagnose/diagnose.h"

#include <stdlib.h>

#include "base/base.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* A hang would cost seconds at every try. */
enum { HASTY_CALL_MS = 100 };

/* The effort of a try. */
enum { TRY_EFFORT = 2000, OPS_PER_EFFORT = 4, HANG_EFFORT = 100000 };

typedef struct {
    const build_t *build;
    machine_t machine; /* the caller's, but with less patience */
    verdict_t verdict;
    unsigned passes; /* a failure that needs more of them is another one */
    trace_t best;
    bool progressed;
    const shrink_limits_t *limits;
    uint64_t effort; /* spent so far */
    double started;
} shrinker_t;

static bool has_budget(const shrinker_t *shrinker)
{
    const shrink_limits_t *limits = shrinker->limits;

    if (limits->effort && shrinker->effort >= limits->effort)
        return false;
    return limits->seconds <= 0 || wall_seconds() - shrinker->started < limits->seconds;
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
        origin_t origin = {.line = trace->origins[i].line};

        if (dropped && (dropped[i] || dropped[births[i]]))
            continue;
        if (births[i] == i)
            ids[i] = op->kind == OP_FREE ? NO_BLOCK : next_id++;
        origin.id = ids[births[i]];
        builder_add(&builder, op->kind, origin, op->size);
        if (op->aligned)
            builder_align(&builder, op_alignment(op));
    }
    builder_finish(&builder);
    release(births);
    release(ids);
    return copy;
}

/* Sets *length to how many of its ops it takes to fail in the same way, or to 0 if it does not. */
static bool replay_candidate(shrinker_t *shrinker, const trace_t *candidate, size_t *length)
{
    OWN_ARENA;
    job_result_t outcome = job_result_start(job_of_trace(candidate, shrinker->machine.heap));

    *length = 0;
    shrinker->effort += TRY_EFFORT + candidate->op_count / OPS_PER_EFFORT;
    if (candidate->op_count && !check_job(shrinker->build, &shrinker->machine, &outcome))
        return false;
    if (is_hang(&outcome.failure))
        shrinker->effort += HANG_EFFORT;
    if (outcome.verdict != shrinker->verdict || outcome.failure.passes > shrinker->passes)
        return true;
    *length = candidate->op_count;
    if (outcome.failure.op < IN_INIT && outcome.failure.passes <= 1)
        *length = outcome.failure.op + 1;
    return true;
}

/* Keeps the candidate, up to the op where it fails, if it fails in the same way. Frees it. */
static bool try_candidate(shrinker_t *shrinker, trace_t candidate, bool *kept)
{
    size_t length;
    bool ran = replay_candidate(shrinker, &candidate, &length);

    *kept = length > 0;
    if (*kept) {
        trace_free(&shrinker->best);
        shrinker->best = copy_without(&candidate, length, NULL);
        shrinker->progressed = true;
        if (shrinker->limits->improved)
            ran = shrinker->limits->improved(&shrinker->best, shrinker->limits->context);
    }
    trace_free(&candidate);
    return ran;
}

/* Leaving blocks unfreed would run any allocator out of memory, which is not the same failure. */
static bool is_part(const shrinker_t *shrinker, const op_t *op, bool whole_blocks)
{
    if (whole_blocks)
        return op->block == NO_BLOCK;
    return op->block != NO_BLOCK && shrinker->verdict != VERDICT_OUT_OF_MEMORY;
}

/* Drops each run of `length` parts in turn. */
static bool sweep(shrinker_t *shrinker, bool whole_blocks, size_t length)
{
    for (size_t first = 0; has_budget(shrinker);) {
        const trace_t *best = &shrinker->best;
        bool *dropped = allocate(best->op_count, sizeof *dropped), kept = false;
        size_t parts = 0;

        for (size_t i = 0; i < best->op_count; i++) {
            if (is_part(shrinker, &best->ops[i], whole_blocks)) {
                dropped[i] = parts >= first && parts < first + length;
                parts++;
            }
        }

        bool ran = parts <= first ||
                   try_candidate(shrinker, copy_without(best, best->op_count, dropped), &kept);

        release(dropped);
        if (!ran || parts <= first)
            return ran;
        if (!kept)
            first += length;
    }
    return true;
}

/* Sweeps with ever shorter runs. */
static bool sweep_by_halves(shrinker_t *shrinker, bool whole_blocks)
{
    bool shows_progress = shrinker->limits->improved != NULL;
    size_t length = 1, halvings = 1;
    bool ran = true;

    for (; length < shrinker->best.op_count / 4; length *= 2)
        halvings++;
    if (shows_progress)
        progress_begin("shrinking", halvings);
    for (; ran && length; length /= 2) {
        ran = sweep(shrinker, whole_blocks, length);
        if (shows_progress)
            progress_step("shrinking");
    }
    if (shows_progress)
        progress_end();
    return ran;
}

static bool search_all(shrinker_t *shrinker)
{
    while (shrinker->progressed) {
        shrinker->progressed = false;
        if (!sweep_by_halves(shrinker, true) || !sweep_by_halves(shrinker, false))
            return false;
    }
    return true;
}

bool shrink(const build_t *build, const machine_t *machine, const job_result_t *failed,
            const shrink_limits_t *limits, trace_t *smallest)
{
    const trace_t *trace = failed->job.trace;
    shrinker_t shrinker = {.build = build,
                           .machine = *machine,
                           .verdict = failed->verdict,
                           .passes = failed->failure.passes,
                           .best = copy_without(trace, trace->op_count, NULL),
                           .limits = limits,
                           .started = wall_seconds()};
    bool kept;

    if (is_hang(&failed->failure))
        shrinker.machine.call_ms = HASTY_CALL_MS;

    bool ran = try_candidate(&shrinker, copy_without(trace, trace->op_count, NULL), &kept);

    if (ran && !kept)
        ran = fail("%s does not fail the same way twice", trace->name);
    shrinker.machine.call_ms = HASTY_CALL_MS; /* a cut can turn any failure into a hang */
    if (ran)
        ran = search_all(&shrinker);
    *smallest = shrinker.best;
    return ran;
}

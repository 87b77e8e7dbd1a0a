/*
 * The allocator and the reference each have a worker, on one core, and take turns at the trace.
 * What slows the machine down slows both, so the ratio of their CPU times holds steady where
 * either time alone would not.
 */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "judge/judge.h"
#include "judge/score.h"
#include "judge/verify.h"

enum { OWN, REFERENCE, LIBC, RUNNERS };
enum { MOST_TURNS = 15, ENOUGH_TURNS = 5, WARM_UP_PASSES = 2 };

/* CPU seconds on one trace after which to stop: with enough turns, and with any number. */
#define SOFT_BUDGET 0.06
#define HARD_BUDGET 0.25

typedef struct {
    bool present;
    worker_t worker;
    trace_result_t *result, spare; /* the spare is a reference's own */
    uint64_t *known;               /* the addresses of its first pass */
    double seconds[MOST_TURNS + ENOUGH_TURNS + WARM_UP_PASSES], spent;
    size_t passes;
} runner_t;

bool reference_open(reference_t *reference, const char *name, const settings_t *settings)
{
    char *end;
    double kops = strtod(name, &end);

    /* The same machine, but none of the choices that were made for the allocator on trial. */
    *reference = (reference_t){.settings = DEFAULT_SETTINGS};
    reference->settings.align = settings->align;
    reference->settings.heap = settings->heap;
    reference->settings.cc = settings->cc;
    if (!*end && name[0] <= '9') {
        reference->ops_per_second = 1000 * kops;
        return (kops > 0 && isfinite(1000 * kops)) || fail("--reference: %s is not above 0", name);
    }
    if (!allocator_open(&reference->allocator, name) ||
        !build_worker(&reference->build, &reference->allocator, &reference->settings, NATIVE_BITS))
        return fail("--reference: %s", fail_message());
    return reference->build.worker ||
           fail("the reference %s does not compile:\n%s", name, reference->build.messages);
}

void reference_free(reference_t *reference)
{
    build_free(&reference->build);
    allocator_free(&reference->allocator);
}

static bool start(runner_t *runner, const build_t *build, const settings_t *settings,
                  trace_result_t *result, int core)
{
    runner->present = true;
    runner->result = result;
    worker_open(&runner->worker, build, settings, result->trace);
    runner->worker.core = core;
    runner->worker.job.prefault = result->heap_bytes;
    return worker_start(&runner->worker);
}

/* Fails for a fault of the machine. One of the allocator goes in its result. */
static bool take_turn(runner_t *runner)
{
    worker_t *worker = &runner->worker;
    size_t bytes = worker->trace->op_count * sizeof *runner->known;

    if (!worker_pass(worker, PASS_TIMED))
        return false;
    if (!verify_pass(worker, runner->known, runner->result))
        return true;
    if (!runner->known)
        runner->known = memcpy(allocate(bytes, 1), worker->addresses, bytes);
    runner->seconds[runner->passes] = fmax((double)worker->status.nanoseconds, 1) / 1e9;
    runner->spent += runner->seconds[runner->passes++];
    return true;
}

static bool references_take_turn(runner_t runners[RUNNERS])
{
    for (runner_t *runner = &runners[REFERENCE]; runner < runners + RUNNERS; runner++) {
        if (runner->present && !take_turn(runner))
            return false;
        if (runner->present && runner->result->verdict != VERDICT_VALID)
            return fail("the reference allocator fails on %s: %s", runner->result->trace->name,
                        runner->result->failure.message);
    }
    return true;
}

static bool has_had_enough(const runner_t *runner)
{
    return runner->passes >= MOST_TURNS || runner->spent >= HARD_BUDGET ||
           (runner->passes >= ENOUGH_TURNS && runner->spent >= SOFT_BUDGET);
}

static bool race(runner_t runners[RUNNERS])
{
    runner_t *own = &runners[OWN], *reference = &runners[REFERENCE];

    /* The reference's first pass finds out how much memory it needs. */
    for (int i = 0; i < WARM_UP_PASSES && reference->spent < HARD_BUDGET; i++)
        if (!references_take_turn(runners))
            return false;
    while (!has_had_enough(own) && own->result->verdict == VERDICT_VALID)
        if (!take_turn(own) || (reference->spent < HARD_BUDGET && !references_take_turn(runners)))
            return false;
    while (reference->present && reference->passes < WARM_UP_PASSES + ENOUGH_TURNS &&
           reference->spent < HARD_BUDGET)
        if (!references_take_turn(runners))
            return false;
    return true;
}

/* Disturbances only ever add time, so the fastest pass is the truest. */
static double best_time(const runner_t *runner)
{
    double best = NAN;

    for (size_t i = 0; i < runner->passes; i++)
        best = fmin(best, runner->seconds[i]);
    return best;
}

static bool time_trace(result_t *whole, trace_result_t *result,
                       const reference_t *const references[RUNNERS])
{
    runner_t runners[RUNNERS] = {0};
    int core = sched_getcpu();
    bool ran = start(&runners[OWN], &whole->build, whole->settings, result, core);

    for (size_t i = REFERENCE; ran && i < RUNNERS; i++) {
        runners[i].spare.trace = result->trace;
        if (references[i] && references[i]->build.worker)
            ran = start(&runners[i], &references[i]->build, &references[i]->settings,
                        &runners[i].spare, core);
    }
    if (ran && (ran = race(runners)) && result->verdict == VERDICT_VALID) {
        result->seconds = best_time(&runners[OWN]);
        result->reference_seconds =
            runners[REFERENCE].present
                ? best_time(&runners[REFERENCE])
                : (double)result->trace->op_count / references[REFERENCE]->ops_per_second;
        result->libc_seconds = best_time(&runners[LIBC]);
    }
    for (size_t i = 0; i < RUNNERS; i++) {
        if (runners[i].present)
            worker_close(&runners[i].worker);
        trace_result_free(&runners[i].spare);
        free(runners[i].known);
    }
    return ran;
}

bool judge_time(result_t *result, const reference_t *reference, const reference_t *libc)
{
    const reference_t *const references[RUNNERS] = {[REFERENCE] = reference, [LIBC] = libc};

    for (size_t i = 0; i < result->count; i++) {
        trace_result_t *trace = &result->traces[i];

        if (trace->verdict == VERDICT_VALID && counts_for(result, trace, MEASURE_SPEED) &&
            !time_trace(result, trace, references))
            return false;
        progress_step();
    }
    return true;
}

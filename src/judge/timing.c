/*
 * The allocator and the reference each have a worker, on one core, and take turns at a trace. What
 * slows the machine slows both, but not equally, and it comes in bursts of a second or so. So the
 * suite is swept several times, and each side's fastest pass of all counts.
 */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "judge/judge.h"
#include "judge/score.h"
#include "judge/verify.h"

enum { OWN, REFERENCE, LIBC, RUNNERS };
enum { SWEEPS = 4, TURNS = 3 };

/* CPU seconds of one allocator on one trace after which it gets no more turns, or sweeps. */
#define SWEEP_BUDGET 0.02
#define TRACE_BUDGET 0.15

typedef struct {
    bool present;
    worker_t worker;
    trace_result_t *result, spare; /* the spare is a reference's own */
    uint64_t *known;               /* the addresses of its first pass */
    double best, spent;            /* seconds */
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
    reference->settings.meter = settings->meter;
    reference->settings.max_globals = UINT64_MAX;
    if (!*end && name[0] <= '9') {
        reference->ops_per_second = 1000 * kops;
        return (kops > 0 && isfinite(1000 * kops)) || fail("--reference: %s is not above 0", name);
    }
    if (!allocator_open(&reference->allocator, name) ||
        !build_worker(&reference->build, &reference->allocator, &reference->settings, NATIVE_BITS,
                      FLAVOUR_FAST))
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
    runner->best = NAN;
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

    double seconds = fmax((double)worker->status.nanoseconds, 1) / 1e9;

    runner->best = fmin(runner->best, seconds);
    runner->spent += seconds;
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

static bool race(runner_t runners[RUNNERS])
{
    runner_t *own = &runners[OWN];

    /* The reference goes first and last, since its first pass is spent on getting memory. */
    if (!references_take_turn(runners))
        return false;
    for (int turn = 0; turn < TURNS; turn++) {
        if (own->spent < SWEEP_BUDGET && own->result->verdict == VERDICT_VALID && !take_turn(own))
            return false;
        if (runners[REFERENCE].spent < TRACE_BUDGET && !references_take_turn(runners))
            return false;
    }
    return true;
}

static void keep_best_times(const runner_t runners[RUNNERS], const reference_t *reference)
{
    trace_result_t *result = runners[OWN].result;
    double reference_seconds = runners[REFERENCE].present
                                   ? runners[REFERENCE].best
                                   : (double)result->trace->op_count / reference->ops_per_second;

    result->seconds_spent += runners[OWN].spent;
    result->seconds = fmin(result->seconds, runners[OWN].best);
    result->reference_seconds = fmin(result->reference_seconds, reference_seconds);
    if (runners[LIBC].present)
        result->libc_seconds = fmin(result->libc_seconds, runners[LIBC].best);
}

static bool time_trace(result_t *whole, trace_result_t *result,
                       const reference_t *const references[RUNNERS])
{
    runner_t runners[RUNNERS] = {0};
    int core = sched_getcpu();
    bool ran = start(&runners[OWN], &whole->build, whole->settings, result, core);

    for (size_t i = REFERENCE; ran && i < RUNNERS; i++) {
        runners[i].spare.trace = result->trace;
        if ((i == REFERENCE || references[i]) && references[i]->build.worker)
            ran = start(&runners[i], &references[i]->build, &references[i]->settings,
                        &runners[i].spare, core);
    }
    if (ran && (ran = race(runners)) && result->verdict == VERDICT_VALID)
        keep_best_times(runners, references[REFERENCE]);
    for (size_t i = 0; i < RUNNERS; i++) {
        if (runners[i].present)
            worker_close(&runners[i].worker);
        trace_result_free(&runners[i].spare);
        free(runners[i].known);
    }
    return ran;
}

/* `libc` may be NULL; otherwise it is timed as well. */
static bool judge_time(result_t *result, const reference_t *reference, const reference_t *libc)
{
    const reference_t *const references[RUNNERS] = {[REFERENCE] = reference, [LIBC] = libc};

    for (size_t step = 1; step <= SWEEPS * result->count; step++) {
        trace_result_t *trace = &result->traces[(step - 1) % result->count];

        if (trace->verdict == VERDICT_VALID && counts_for(result, trace, MEASURE_SPEED) &&
            trace->seconds_spent < TRACE_BUDGET && !time_trace(result, trace, references))
            return false;
        if (step % SWEEPS == 0)
            progress_step("timing");
    }
    return true;
}

bool judge_speed(result_t *result)
{
    static pthread_mutex_t stopwatch = PTHREAD_MUTEX_INITIALIZER;
    const settings_t *settings = result->settings;
    reference_t reference = {0}, libc = {0};
    bool ran = reference_open(&reference, settings->reference, settings) &&
               (!settings->libc || reference_open(&libc, "libc", settings));

    if (ran && settings->meter == METER_WORK) {
        ran = judge_work(result, &reference);
    } else if (ran) {
        pthread_mutex_lock(&stopwatch);
        ran = judge_time(result, &reference, settings->libc ? &libc : NULL);
        pthread_mutex_unlock(&stopwatch);
    }
    reference_free(&reference);
    reference_free(&libc);
    return ran;
}

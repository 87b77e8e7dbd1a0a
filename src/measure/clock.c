/*
 * The allocator and the reference each have a worker, on one core, and take turns at a trace. What
 * slows the machine slows both, but not equally, and it comes in bursts of a second or so. So the
 * suite is swept several times, and each side's fastest pass of all counts.
 */
#include "measure/clock.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "judge/pass.h"
#include "measure/score.h"

enum { OWN, REFERENCE, LIBC, RUNNERS };
enum { SWEEPS = 4, TURNS = 3 };

/* CPU seconds of one allocator on one trace after which it gets no more turns, or sweeps. */
#define SWEEP_BUDGET 0.02
#define TRACE_BUDGET 0.15

typedef struct {
    bool present;
    worker_t worker;
    job_result_t *result, spare; /* the spare is a reference's own */
    uint64_t *known;             /* the addresses of its first pass */
    double best, spent;          /* seconds */
} runner_t;

static void enter(runner_t *runner, const build_t *build, const machine_t *machine,
                  job_result_t *result, int core)
{
    runner->present = true;
    runner->result = result;
    runner->best = NAN;
    runner->worker.plan = (plan_t){.build = build,
                                   .machine = machine,
                                   .job = result->job,
                                   .extras.prefault = result->heap_bytes,
                                   .pinned = core >= 0,
                                   .core = core};
}

/* Fails for a fault of the machine. One of the allocator goes in its result. */
static bool take_turn(runner_t *runner)
{
    worker_t *worker = &runner->worker;
    size_t bytes = worker->plan.job.length * sizeof *runner->known;

    if (!replay(worker, PASS_TIMED))
        return false;
    if (!judge_pass(worker, runner->known, runner->result))
        return true;
    if (!runner->known)
        runner->known = memcpy(allocate(bytes, 1), worker->shared.addresses, bytes);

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
            return fail("the reference allocator fails on %s: %s", runner->result->job.name,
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
    job_result_t *result = runners[OWN].result;
    double reference_seconds = runners[REFERENCE].present
                                   ? runners[REFERENCE].best
                                   : (double)result->job.length / reference->ops_per_second;

    result->seconds_spent += runners[OWN].spent;
    result->seconds = fmin(result->seconds, runners[OWN].best);
    result->reference_seconds = fmin(result->reference_seconds, reference_seconds);
    if (runners[LIBC].present)
        result->libc_seconds = fmin(result->libc_seconds, runners[LIBC].best);
}

static bool time_trace(result_t *whole, job_result_t *result,
                       const reference_t *const references[RUNNERS])
{
    runner_t runners[RUNNERS] = {0};
    int core = sched_getcpu();

    enter(&runners[OWN], &whole->build, whole->machine, result, core);
    for (size_t i = REFERENCE; i < RUNNERS; i++) {
        runners[i].spare = job_result_start(result->job);
        if (references[i] && references[i]->build.worker)
            enter(&runners[i], &references[i]->build, &references[i]->machine, &runners[i].spare,
                  core);
    }

    bool ran = race(runners);

    if (ran && result->verdict == VERDICT_VALID)
        keep_best_times(runners, references[REFERENCE]);
    for (size_t i = 0; i < RUNNERS; i++) {
        worker_close(&runners[i].worker);
        job_result_free(&runners[i].spare);
        free(runners[i].known);
    }
    return ran;
}

static bool sweep_all(result_t *result, const reference_t *reference, const reference_t *libc)
{
    const reference_t *const references[RUNNERS] = {[REFERENCE] = reference, [LIBC] = libc};

    for (size_t step = 1; step <= SWEEPS * result->count; step++) {
        job_result_t *trace = &result->jobs[(step - 1) % result->count];

        if (trace->verdict == VERDICT_VALID && counts_for(result, trace, MEASURE_SPEED) &&
            trace->seconds_spent < TRACE_BUDGET && !time_trace(result, trace, references))
            return false;
        if (step % SWEEPS == 0)
            progress_step("timing");
    }
    return true;
}

bool measure_time(result_t *result, const reference_t *reference, const reference_t *libc)
{
    static pthread_mutex_t stopwatch = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&stopwatch);

    bool ran = sweep_all(result, reference, libc);

    pthread_mutex_unlock(&stopwatch);
    return ran;
}

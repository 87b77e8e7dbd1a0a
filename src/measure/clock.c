/*
 * The allocator and the reference take turns at a trace, on one core, each time in a new process.
 * What slows the machine slows both, but not equally, and it comes in bursts of a second or so. So
 * the suite is swept several times, and each side's fastest pass of all counts.
 */
#include "measure/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/progress.h"
#include "judge/audit.h"
#include "judge/budget.h"
#include "judge/pass.h"
#include "measure/copies.h"
#include "measure/score.h"
#include "run/core.h"

/* CPU seconds of one allocator on one trace after which it gets no more sweeps. */
#define TRACE_BUDGET 0.15

/* Of the time that the copies alone take. The rest is for noise, so that no honest file meets it.
 */
#define BELIEVED 0.95

typedef struct {
    result_t *result;
    const stopwatch_t *stopwatch;
    const reference_t *reference, *libc;
} race_t;

bool stopwatch_calibrate(stopwatch_t *stopwatch, const reference_t *libc, const job_t *job)
{
    enum { TRIES = 4 };
    op_t nothing = {.block = NO_BLOCK, .kind = OP_FREE};
    trace_t trace = {.name = (char *)job->name, .ops = &nothing, .op_count = 1};
    plan_t plan = {&libc->build, &libc->machine, job_of_trace(&trace, job->heap_limit),
                   .length = 1};
    double cpu = INFINITY, wall = INFINITY;
    core_t core = core_claim();
    bool ran = true;

    for (int i = 0; ran && i < TRIES; i++) {
        worker_t worker = {.plan = plan};

        ran = replay(&worker, PASS_TIMED);
        cpu = fmin(cpu, worker.cpu_seconds);
        wall = fmin(wall, worker.wall_seconds);
        worker_close(&worker);
    }
    core_release(&core);
    stopwatch->by_wall = cpu == 0;
    stopwatch->overhead = stopwatch->by_wall ? wall : cpu;
    return ran;
}

/* Less than a quarter of the overhead is lost in its noise. */
static double seconds_of(const worker_t *worker, const stopwatch_t *stopwatch)
{
    double seconds = stopwatch->by_wall ? worker->wall_seconds : worker->cpu_seconds;

    return fmax(seconds - stopwatch->overhead, stopwatch->overhead / 4);
}

/* Fails for a fault of the machine. One of the allocator goes in its result. */
static bool time_pass(plan_t plan, const stopwatch_t *stopwatch, job_result_t *result, double *best)
{
    worker_t worker = {.plan = plan};
    bool ran = replay(&worker, PASS_TIMED);

    if (ran && judge_pass(&worker, result->audited, result)) {
        *best = fmin(*best, seconds_of(&worker, stopwatch));
        result->seconds_spent += seconds_of(&worker, stopwatch);
        ran = audit_timed_pass(&worker, result);
    }
    worker_close(&worker);
    return ran;
}

/* How much heap the reference will need is not known, so it is given ample. */
static bool time_reference(const reference_t *reference, const stopwatch_t *stopwatch, job_t job,
                           double *best)
{
    enum { AMPLE = 2, SPARE_BYTES = 256 << 10 };
    uint64_t wanted = AMPLE * job_peak_bytes(&job) + SPARE_BYTES;
    plan_t plan = {.build = &reference->build,
                   .machine = &reference->machine,
                   .job = job,
                   .extras.prefault = wanted < job.heap_limit ? wanted : job.heap_limit};
    job_result_t result = job_result_start(job);

    if (!reference->build.worker) {
        *best = (double)job.length / reference->ops_per_second;
        return true;
    }

    bool ran = time_pass(plan, stopwatch, &result, best);

    if (ran && job_failed(&result))
        ran = fail("the reference allocator fails on %s: %s", job.name, result.failure.message);
    return ran;
}

static bool time_trace(const race_t *race, job_result_t *trace, size_t sweep)
{
    plan_t plan = plan_for(race->result, trace);

    budget_limit_later_pass(trace, &plan);
    plan.build = fast_build(race->result);
    plan.extras.prefault =
        plan.build->foreign ? 2 * job_peak_bytes(&trace->job) : trace->heap_bytes;
    plan.extras.salt = trace->audited ? 0 : sweep; /* audited passes must all be alike */
    if (!time_reference(race->reference, race->stopwatch, trace->job, &trace->reference_seconds))
        return false;
    if (race->result->scoring->libc && race->result->machine->meter == METER_TIME &&
        !time_reference(race->libc, race->stopwatch, trace->job, &trace->libc_seconds))
        return false;
    if (trace->seconds_spent >= TRACE_BUDGET)
        return true;
    return time_pass(plan, race->stopwatch, trace, &trace->seconds);
}

/* Raises the trace's time to that of its copies, if that is more. */
static bool time_copies(const race_t *race, job_result_t *trace)
{
    enum { TRIES = 3 };
    uint64_t *offsets = offsets_to_copy(trace);
    plan_t plan = {.build = &race->libc->build,
                   .machine = &race->libc->machine,
                   .job = trace->job,
                   .extras.prefault = trace->heap_bytes,
                   .offsets = offsets};
    double best = INFINITY;
    bool ran = true;

    if (!offsets)
        return true;
    for (int i = 0; ran && i < TRIES && best * BELIEVED > trace->seconds; i++) {
        worker_t worker = {.plan = plan};

        ran = replay(&worker, PASS_TIMED);
        best = fmin(best, worker.answered ? seconds_of(&worker, race->stopwatch) : 0);
        worker_close(&worker);
    }
    trace->seconds = fmax(trace->seconds, best * BELIEVED);
    release(offsets);
    return ran;
}

static bool hold_to_audit(const race_t *race, job_result_t *trace)
{
    if (!trace->unconfirmed)
        return time_copies(race, trace);
    trace->seconds = fmax(trace->seconds, trace->audit_seconds);
    return true;
}

static bool is_timed(const result_t *result, const job_result_t *trace)
{
    return trace->verdict == VERDICT_VALID && counts_for(result, trace, MEASURE_SPEED);
}

static bool sweep_all(const race_t *race, size_t sweeps)
{
    result_t *result = race->result;

    for (size_t step = 0; step < sweeps * result->count; step++) {
        job_result_t *trace = &result->jobs[step % result->count];

        if (is_timed(result, trace) && !time_trace(race, trace, step / result->count))
            return false;
        if (step % sweeps == 0)
            progress_step("timing");
    }
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (is_timed(result, it) && it->audited && !hold_to_audit(race, it))
            return false;
    return true;
}

bool measure_time(result_t *result, const stopwatch_t *stopwatch, const reference_t *reference,
                  const reference_t *libc, size_t sweeps)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&one_at_a_time);

    core_t core = core_claim();
    bool ran = sweep_all(&(race_t){result, stopwatch, reference, libc}, sweeps);

    core_release(&core);
    pthread_mutex_unlock(&one_at_a_time);
    return ran;
}

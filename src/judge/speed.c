/* How fast an allocator is, by the clock or by the work meter. */
#include "judge/judge_private.h"

#include <math.h>
#include <stdlib.h>

#include "base/base.h"
#include "compile/compile.h"
#include "config.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The reference ---- */

/* Opens and builds the reference. */

/* The same machine, but none of the choices that were made for the allocator on trial. */
static machine_t plain_machine(const machine_t *machine)
{
    machine_t plain = DEFAULT_MACHINE;

    plain.align = smaller_of(machine->align, 16); /* libc has no more */
    plain.heap = machine->heap;
    plain.cc = machine->cc;
    plain.meter = machine->meter;
    plain.max_globals = UINT64_MAX;
    return plain;
}

bool reference_open(reference_t *reference, const char *name, const machine_t *machine)
{
    char *end;
    double kops = strtod(name, &end);
    bool is_number = !*end && name[0] <= '9'; /* and not a word such as "inf" */

    *reference = (reference_t){.machine = plain_machine(machine)};
    if (is_number) {
        reference->ops_per_second = 1000 * kops;
        if (kops <= 0 || !isfinite(reference->ops_per_second))
            return fail("--reference: %s is not above 0", name);
        return true;
    }
    if (!allocator_open(&reference->allocator, name))
        return fail("--reference: %s", fail_message());
    if (reference->allocator.foreign && machine->meter == METER_WORK)
        return true; /* it cannot be counted, and so is never run */
    if (!build_worker(&reference->build, &reference->allocator, &reference->machine, NATIVE_BITS,
                      FLAVOUR_FAST))
        return fail("--reference: %s", fail_message());
    if (!reference->build.worker)
        return fail("the reference %s does not compile:\n%s", name, reference->build.messages);
    return true;
}

/* ---- Copies ---- */

/*
 * A timed pass has empty payloads, so a realloc could skip its copy unseen. The same copies are
 * therefore timed on their own, and no pass is believed to be quicker.
 */
/* Turns the audit's addresses into offsets, since the copies may be made at another word size. */

enum { PAGE = 4096 };

static bool is_moved(const job_result_t *trace, uint32_t op)
{
    const op_t *ops = trace->job.trace->ops;

    return ops[op].block != NO_BLOCK && op_kept_bytes(ops, op) > 0 &&
           trace->audited[op] != trace->audited[ops[op].block];
}

/* Where the audit saw each block, from the heap's first page. NULL if no realloc moved one. */
static uint64_t *offsets_to_copy(const job_result_t *trace)
{
    uint64_t lowest = UINT64_MAX;
    bool moves = false;

    for (uint32_t op = 0; op < trace->job.length; op++) {
        if (trace->job.trace->ops[op].size && trace->audited[op] < lowest)
            lowest = trace->audited[op];
        if (is_moved(trace, op))
            moves = true;
    }
    if (!moves)
        return NULL;

    uint64_t *offsets = allocate(trace->job.length, sizeof *offsets);

    for (size_t op = 0; op < trace->job.length; op++)
        offsets[op] = trace->audited[op] - lowest / PAGE * PAGE;
    return offsets;
}

/* ---- The clock ---- */

/* Speed by the kernel's clock. */
/*
 * The allocator and the reference take turns at a trace, on one core, each time in a new process.
 * What slows the machine slows both, but not equally, and it comes in bursts of a second or so. So
 * the suite is swept several times, and each side's fastest pass of all counts.
 */

typedef struct {
    double overhead; /* seconds that a pass takes with no ops in it; 0 if the clock is too coarse */
} stopwatch_t;

/* CPU seconds of one allocator on one trace after which it gets no more sweeps. */
#define TRACE_BUDGET 0.15

/* Of the time that the copies alone take. The rest is for noise, so that no honest file meets it.
 */
#define BELIEVED 0.95

typedef struct {
    result_t *result;
    const stopwatch_t *stopwatch;
    const reference_t *reference, *libc;
} timing_t;

/* Tries the clock on libc. */
static bool stopwatch_calibrate(stopwatch_t *stopwatch, const reference_t *libc, const job_t *job)
{
    enum { TRIES = 4 };
    op_t nothing = {.block = NO_BLOCK, .kind = OP_FREE};
    trace_t trace = {.name = (char *)job->name, .ops = &nothing, .op_count = 1};
    plan_t plan = {&libc->build, &libc->machine, job_of_trace(&trace, job->heap_limit),
                   .length = 1};
    double cpu = INFINITY;
    core_t core = core_claim();
    bool ran = true;

    for (int i = 0; ran && i < TRIES; i++) {
        worker_t worker = {.plan = plan};

        ran = replay(&worker, PASS_TIMED);
        cpu = fmin(cpu, worker.cpu_seconds);
        worker_close(&worker);
    }
    core_release(&core);
    stopwatch->overhead = cpu;
    return ran;
}

/* Less than a quarter of the overhead is lost in its noise. */
static double seconds_of(const worker_t *worker, const stopwatch_t *stopwatch)
{
    return fmax(worker->cpu_seconds - stopwatch->overhead, stopwatch->overhead / 4);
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

static bool time_trace(const timing_t *timing, job_result_t *trace, size_t sweep)
{
    plan_t plan = plan_for(timing->result, trace);

    budget_limit_later_pass(trace, &plan);
    plan.extras.prefault =
        plan.build->foreign ? 2 * job_peak_bytes(&trace->job) : trace->heap_bytes;
    plan.extras.salt = trace->audited ? 0 : sweep; /* audited passes must all be alike */
    if (!time_reference(timing->reference, timing->stopwatch, trace->job,
                        &trace->reference_seconds))
        return false;
    if (timing->result->scoring->libc &&
        !time_reference(timing->libc, timing->stopwatch, trace->job, &trace->libc_seconds))
        return false;
    if (trace->seconds_spent >= TRACE_BUDGET)
        return true;
    return time_pass(plan, timing->stopwatch, trace, &trace->seconds);
}

/* Raises the trace's time to that of its copies, if that is more. */
static bool time_copies(const timing_t *timing, job_result_t *trace)
{
    enum { TRIES = 3 };
    uint64_t *offsets = offsets_to_copy(trace);
    plan_t plan = {.build = &timing->libc->build,
                   .machine = &timing->libc->machine,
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
        best = fmin(best, worker.answered ? seconds_of(&worker, timing->stopwatch) : 0);
        worker_close(&worker);
    }
    trace->seconds = fmax(trace->seconds, best * BELIEVED);
    release(offsets);
    return ran;
}

static bool hold_to_audit(const timing_t *timing, job_result_t *trace)
{
    if (!trace->unconfirmed)
        return time_copies(timing, trace);
    trace->seconds = fmax(trace->seconds, trace->audit_seconds);
    return true;
}

static bool is_timed(const result_t *result, const job_result_t *trace)
{
    return trace->verdict == VERDICT_VALID && counts_for(result, trace, MEASURE_SPEED);
}

static bool sweep_all(const timing_t *timing, size_t sweeps)
{
    result_t *result = timing->result;

    for (size_t step = 0; step < sweeps * result->count; step++) {
        job_result_t *trace = &result->jobs[step % result->count];

        if (is_timed(result, trace) && !time_trace(timing, trace, step / result->count))
            return false;
        if (step % sweeps == 0)
            progress_step("timing");
    }
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (is_timed(result, it) && it->audited && !hold_to_audit(timing, it))
            return false;
    return true;
}

/*
 * Sweeps the traces that many times, and lowers each one's seconds to the best that it has seen.
 * `libc` is timed as well if the scoring asks for that.
 */
static bool measure_time(result_t *result, const stopwatch_t *stopwatch,
                         const reference_t *reference, const reference_t *libc, size_t sweeps)
{
    core_t core = core_claim();

    core_lock(&core);

    bool ran = sweep_all(&(timing_t){result, stopwatch, reference, libc}, sweeps);

    core_unlock(&core);
    core_release(&core);
    return ran;
}

/* ---- The work meter ---- */

/* Speed by the work meter. */
/*
 * Speed without a clock. The checked passes have counted the work; here it becomes nominal
 * seconds, so that one set of formulas serves both meters.
 */

static double seconds_of_work(uint64_t work)
{
    return (double)work / LAB_WORK_PER_SECOND;
}

/* Counts a reference allocator's work on the same jobs as `result` has. */
static bool count_reference(result_t *counted, const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        result_add_job(counted, result->jobs[i].job);
    if (!check_at_best_size(counted, 1))
        return false;

    const job_result_t *failure = first_failure(counted);

    if (failure)
        return fail("the reference allocator fails on %s: %s", failure->job.name,
                    failure->failure.message);
    return true;
}

/* libc cannot be counted, so --work-per-op stands for it. */
static void set_seconds(result_t *result, size_t index, const reference_t *reference,
                        const result_t *counted)
{
    job_result_t *trace = &result->jobs[index];

    trace->libc_seconds = seconds_of_work(trace->job.length * result->scoring->work_per_op);
    trace->seconds = result->build.foreign ? trace->libc_seconds : seconds_of_work(trace->work);
    if (counted->count)
        trace->reference_seconds = seconds_of_work(counted->jobs[index].work);
    else if (reference->allocator.foreign)
        trace->reference_seconds = trace->libc_seconds;
    else
        trace->reference_seconds = (double)trace->job.length / reference->ops_per_second;
}

/* A collector's work is counted in a pass of its own, which has no checks in it. */
static bool count_collector(void *context, size_t index)
{
    result_t *result = context;
    job_result_t *job = &result->jobs[index];
    worker_t worker = {.plan = plan_for(result, job)};

    if (job->verdict != VERDICT_VALID || job->job.kind != JOB_WORKLOAD)
        return true;
    budget_limit_later_pass(job, &worker.plan);

    bool ran = replay(&worker, PASS_TIMED);

    if (ran)
        judge_pass(&worker, NULL, job);
    worker_close(&worker);
    return ran;
}

static bool measure_work(result_t *result, const reference_t *reference)
{
    result_t counted = result_start(&reference->allocator, &reference->machine, result->scoring);
    bool ran = true;

    if (result->allocator->library || reference->allocator.library)
        return fail("a shared library can only be timed, and not counted by --meter work");
    if (result->machine->lab == LAB_GC)
        ran = parallel_for(result->count, 0, count_collector, result);
    else if (reference->allocator.name && !reference->allocator.foreign)
        ran = count_reference(&counted, result);
    for (size_t i = 0; ran && i < result->count; i++)
        if (result->jobs[i].verdict == VERDICT_VALID &&
            counts_for(result, &result->jobs[i], MEASURE_SPEED))
            set_seconds(result, i, reference, &counted);
    return ran;
}

/* ---- Choosing the meter ---- */

/* Opens the reference, and chooses the meter. */

enum { SWEEPS = 6 };

static bool by_clock(result_t *result, const reference_t *reference, const reference_t *libc)
{
    stopwatch_t stopwatch;

    if (!stopwatch_calibrate(&stopwatch, libc, &result->jobs[0].job))
        return false;
    if (stopwatch.overhead == 0)
        return fail("this machine counts CPU time in ticks that are too long to time an allocator, "
                    "as some containers do. Use --meter work");
    return measure_time(result, &stopwatch, reference, libc, SWEEPS);
}

static void note_unconfirmed(result_t *result)
{
    size_t count = 0;

    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].unconfirmed && result->jobs[i].verdict == VERDICT_VALID)
            count++;
    if (count)
        strings_addf(&result->notes,
                     "On %zu of the traces it placed blocks differently when it was timed, so the "
                     "time of its audit stands instead. Does it read a variable that it never set?",
                     count);
}

static void note_if_all_giant(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (counts_for(result, &result->jobs[i], MEASURE_SPEED))
            return;
    strings_addf(&result->notes,
                 "Every trace is too large to time, so there is no score. Add one with "
                 "under 2 GiB of payload.");
}

static bool any_passed(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].verdict == VERDICT_VALID)
            return true;
    return false;
}

/* No time goes on timing an allocator whose score is 0 whatever its speed. */
static bool measure_against(result_t *result, const reference_t *reference, const reference_t *libc)
{
    bool needs_clock = !first_failure(result) || result->scoring->on_failure != ON_FAILURE_ZERO;

    if (result->machine->meter == METER_TIME)
        return !needs_clock || by_clock(result, reference, libc);
    return measure_work(result, reference);
}

bool time_once(result_t *result)
{
    reference_t libc, none = {.ops_per_second = 1};
    stopwatch_t stopwatch;

    if (!reference_open(&libc, "libc", result->machine))
        return false;
    if (!stopwatch_calibrate(&stopwatch, &libc, &result->jobs[0].job))
        return false;
    return measure_time(result, &stopwatch, &none, &libc, 1);
}

bool measure_speed(result_t *result)
{
    const machine_t *machine = result->machine;
    bool is_libc = text_equal(result->scoring->reference, "libc");
    reference_t libc, other = {0};
    bool ran = reference_open(&libc, "libc", machine);

    if (ran && !is_libc)
        ran = reference_open(&other, result->scoring->reference, machine);
    if (ran)
        ran = measure_against(result, is_libc ? &libc : &other, &libc);
    note_unconfirmed(result);
    if (any_passed(result))
        note_if_all_giant(result);
    return ran;
}

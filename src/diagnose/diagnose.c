/*
 * Finds the line to blame, by replaying a failed trace on another build: an unoptimized one for a
 * true stack, or one that reports its stores. Only failures pay for this. If the replay does not
 * fail alike, what the first run showed stands.
 */
#include "diagnose/diagnose_private.h"

#include <inttypes.h>

typedef struct {
    result_t *result;
    build_t debug, watched;
} builds_t;

/* A failure in the audit has its hint already, and no ordinary replay would repeat it. */
static bool wants_diagnosis(const job_result_t *job)
{
    return job_failed(job) && !job->failure.hint;
}

static bool wants_store(const failure_t *failure)
{
    return failure->status.end == END_PAYLOAD_CHANGED || failure->status.end == END_STRAY_WRITE;
}

static bool wants_stack(const failure_t *failure)
{
    return (failure->status.frame_count || failure->fatal_mapping) && !wants_store(failure) &&
           failure->stopped != STOP_TOO_SLOW;
}

/* Replaces the failure's place and stack, unless none of the frames is the allocator's. */
static bool locate_failure(failure_t *failure, const status_t *status, const build_t *build)
{
    if (!locate_stack(&failure->stack, build, status))
        return false;
    if (failure->stack.count)
        failure->place = failure->stack.frames[0];
    return true;
}

/* Makes the passes that led to the failure. Leaves the worker to be closed. */
static bool repeat_failure(worker_t *worker, const build_t *build, const machine_t *machine,
                           const job_result_t *job)
{
    const failure_t *failure = &job->failure;
    pass_t pass = failure->pass;

    if (pass == PASS_DEEP && failure->status.phase != PHASE_CHECKER)
        pass = PASS_CHECKED; /* only a checker that is the culprit has to run again */
    *worker = (worker_t){.plan = {.build = build,
                                  .machine = machine,
                                  .job = job->job,
                                  .extras.fatal_mapping = failure->fatal_mapping,
                                  .extras.watching = failure->status.end == END_PAYLOAD_CHANGED,
                                  .extras.watched_block = failure->status.damage.block,
                                  .extras.watched_offset = failure->status.damage.offset}};
    do {
        if (!replay(worker, pass))
            return false;
    } while (worker->answered && worker->passes < failure->passes);
    return true;
}

static bool find_stack(const builds_t *builds, job_result_t *job)
{
    const result_t *result = builds->result;
    failure_t *failure = &job->failure;
    machine_t brief = *result->machine;
    worker_t worker;

    if (failure->diagnosis && failure->diagnosis->loop.count) {
        failure->stack = failure->diagnosis->loop;
        failure->place = failure->stack.frames[0];
        return true;
    }
    if (!locate_failure(failure, &failure->status, &result->build))
        return false;
    if (!builds->debug.worker ||
        (failure->stopped == STOP_HUNG && !failure->diagnosis && job_with_story(result)))
        return true;
    brief.seconds = REPLAY_SECONDS;
    if (failure->stopped)
        brief.call_ms = REPLAY_CALL_MS;

    bool ran = repeat_failure(&worker, &builds->debug, &brief, job);

    if (ran && worker.status.end == failure->status.end && worker.status.op == failure->status.op)
        ran = locate_failure(failure, &worker.status, &builds->debug);
    worker_close(&worker);
    return ran;
}

/* Moves the failure to the op of the store that caused it, and says when it was noticed. */
static void describe_store(const worker_t *worker, failure_t *failure)
{
    const job_t *job = &worker->plan.job;
    const status_t *status = &worker->status;
    size_t op = worker_failing_op(worker), noticed = failure->op;
    char *earlier = failure->detail;

    failure->detail = NULL;
    failure->op = op;
    if (status->store_size && failure->stack.count)
        text_append(&failure->detail, "%s wrote %s at %s\n", describe_frame(&failure->place).text,
                    text_size(status->store_size).text,
                    describe_address(worker, status->address).text);
    text_append(&failure->detail, "%s", earlier ? earlier : "");
    if (noticed != op && noticed < IN_INIT && job->kind == JOB_TRACE)
        text_append(&failure->detail, "It was noticed later, at %s:%" PRIu32 " (%s).\n", job->name,
                    job->trace->origins[noticed].line, describe_op(job->trace, noticed).text);
}

/* Sets `found` if the failure repeats on this build. */
static bool find_store_with(const build_t *build, const machine_t *machine, job_result_t *job,
                            bool *found)
{
    failure_t *failure = &job->failure;
    worker_t worker;
    bool ran = repeat_failure(&worker, build, machine, job);

    *found = ran && worker.status.end == failure->status.end;
    if (*found && worker.status.store_size)
        ran = locate_failure(failure, &worker.status, build);
    if (*found)
        describe_store(&worker, failure);
    worker_close(&worker);
    return ran;
}

/* Without a watched build, or if that is too slow, the fast one still finds the op. */
static bool find_store(const builds_t *builds, job_result_t *job)
{
    const result_t *result = builds->result;
    machine_t brief = *result->machine;
    bool found = false;

    brief.seconds = 5 * REPLAY_SECONDS;
    if (builds->watched.worker && !find_store_with(&builds->watched, &brief, job, &found))
        return false;
    if (found)
        return true;
    return find_store_with(&result->build, result->machine, job, &found);
}

/* ---- A collector's lost object ---- */

static bool has_lost_object(const job_result_t *job)
{
    end_t end = job->failure.status.end;

    return job_failed(job) && job->failure.status.damage.block &&
           (end == END_OBJECT_LOST || end == END_DATA_CHANGED);
}

/*
 * Replays with the object watched, and checked after each step that touches it. That may show
 * another to be lost sooner, which is then the one to watch. Sets `status` unless it ends
 * otherwise.
 */
static bool watch_object(const builds_t *builds, const job_result_t *job, bool for_load,
                         uint32_t *object, status_t *status)
{
    enum { MOST_TRIES = 3 };
    machine_t machine = *builds->result->machine;

    machine.meter = METER_TIME;
    machine.seconds = 5 * REPLAY_SECONDS;
    for (int i = 0; i < MOST_TRIES && *object; i++) {
        worker_t worker = {
            .plan = {&builds->watched, &machine, job->job,
                     .extras = {.watched_object = *object, .watching_load = for_load}}};
        bool ran = replay(&worker, PASS_CHECKED), is_same = worker.status.damage.block == *object;

        *object = worker.status.damage.block;
        if (is_same)
            *status = worker.status;
        worker_close(&worker);
        if (!ran || is_same)
            return ran;
    }
    return true;
}

static bool find_loss(const builds_t *builds, job_result_t *job)
{
    failure_t *failure = &job->failure;
    uint32_t object = failure->status.damage.block;
    status_t store = {0}, load = {0};
    call_stack_t reader = {0};

    if (!watch_object(builds, job, false, &object, &store))
        return false;
    if (!store.end)
        return true;
    if (!watch_object(builds, job, true, &object, &load) ||
        !locate_stack(&reader, &builds->watched, &load) ||
        !locate_failure(failure, &store, &builds->watched))
        return false;
    failure->op = (size_t)store.op;
    failure->message = text_copy(store.complaint);
    if (reader.count)
        text_append(&failure->detail, "In this op, %s was the last to read the object%s\n",
                    describe_frame(reader.frames).text,
                    failure->stack.count ? ", and then" : ". Nothing wrote to it.");
    if (failure->stack.count)
        text_append(&failure->detail,
                    "%s was the first to write to it, as it was freed or moved.\n",
                    describe_frame(&failure->place).text);
    else if (reader.count)
        failure->place = (failure->stack = reader).frames[0];
    else
        text_append(&failure->detail, "No line touched the object since it was last seen whole, "
                                      "so it was left behind.\n");
    return true;
}

/* ---- Each job ---- */

static bool diagnose_job(void *context, size_t index)
{
    const builds_t *builds = context;
    job_result_t *job = &builds->result->jobs[index];

    if (!wants_diagnosis(job))
        return true;
    if (has_lost_object(job) && builds->watched.worker)
        return find_loss(builds, job);
    if (wants_store(&job->failure) && !find_store(builds, job))
        return false;
    if (wants_stack(&job->failure) && !find_stack(builds, job))
        return false;
    job->failure.hint = hint_for(builds->result, job);
    return true;
}

static bool any_job(const result_t *result, bool (*wants)(const job_result_t *job))
{
    for (size_t i = 0; i < result->count; i++)
        if (wants(&result->jobs[i]))
            return true;
    return false;
}

static bool needs_debug_build(const job_result_t *job)
{
    bool has_loop_logged = job->failure.stopped == STOP_HUNG && may_have_cause(job);

    return wants_diagnosis(job) && wants_stack(&job->failure) && !has_loop_logged;
}

static bool needs_watched_build(const job_result_t *job)
{
    return may_have_cause(job) || has_lost_object(job) ||
           (wants_diagnosis(job) && wants_store(&job->failure));
}

static bool wants_warnings(const result_t *result)
{
    return result->machine->deep && result->build.worker;
}

/* Makes one of the two builds, if anything needs it. */
static bool make_build(void *context, size_t index)
{
    builds_t *builds = context;
    const result_t *result = builds->result;

    if (index == 0 && any_job(result, needs_debug_build))
        return build_worker(&builds->debug, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_DEBUG);
    if (index == 1 && (any_job(result, needs_watched_build) || wants_warnings(result)))
        return build_worker(&builds->watched, result->allocator, result->machine,
                            result->build.bits, FLAVOUR_WATCHED);
    return true;
}

/* Causes come first, while each failure still names the op at which it was noticed. */
static bool inquire(builds_t *builds, size_t threads)
{
    result_t *result = builds->result;

    if (!parallel_for(2, threads, make_build, builds))
        return false;
    if (builds->watched.worker && !result->build.foreign) {
        if (!find_causes(result, &builds->watched, threads))
            return false;
        if (wants_warnings(result) && !find_warnings(result, &builds->watched, threads))
            return false;
    }
    return parallel_for(result->count, threads, diagnose_job, builds);
}

bool diagnose(result_t *result, size_t threads)
{
    if (result->machine->lab == LAB_THREADS)
        return diagnose_threads(result, threads);
    return inquire(&(builds_t){.result = result}, threads);
}

const cause_t *cause_of(const job_result_t *job)
{
    const diagnosis_t *diagnosis = job->failure.diagnosis;

    return diagnosis && diagnosis->cause.kind ? &diagnosis->cause : NULL;
}

const job_result_t *job_with_story(const result_t *result)
{
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (it->failure.diagnosis && it->failure.diagnosis->story)
            return it;
    return NULL;
}

bool causes_are_alike(const cause_t *a, const cause_t *b)
{
    if (!a || !b || !a->kind || !b->kind)
        return false;
    return text_equal(a->stack.frames[0].function, b->stack.frames[0].function);
}

/*
 * Finds the line to blame, by replaying a failed trace on another build: an unoptimized one for a
 * true stack, or one that reports its stores. Only failures pay for this. If the replay does not
 * fail alike, what the first run showed stands.
 */
#include <inttypes.h>

#include "base/parallel.h"
#include "judge/describe.h"
#include "judge/hints.h"
#include "judge/judge.h"
#include "judge/stack.h"
#include "judge/worker.h"

/* A replay is slower than the run, and must not hold the report up. A hang is known by now. */
enum { REPLAY_SECONDS = 2, REPLAY_CALL_MS = 300 };

typedef struct {
    result_t *result;
    build_t debug, watched;
} inquiry_t;

static bool wants_store(const failure_t *failure)
{
    return failure->status.end == END_PAYLOAD_CHANGED || failure->status.end == END_STRAY_WRITE;
}

static bool wants_stack(const failure_t *failure)
{
    return failure->status.frame_count && !wants_store(failure) &&
           failure->stopped != STOP_TOO_SLOW;
}

/* Makes the passes that led to the failure. Leaves the worker to be closed. */
static bool replay(worker_t *worker, const build_t *build, const settings_t *settings,
                   const trace_result_t *trace)
{
    const failure_t *failure = &trace->failure;

    worker_open(worker, build, settings, trace->trace);
    worker->job.probe = trace->probe;
    worker->job.watching = failure->status.end == END_PAYLOAD_CHANGED;
    worker->job.watched_block = failure->status.block;
    worker->job.watched_offset = failure->status.offset;
    if (!worker_start(worker))
        return false;
    do {
        /* Only a checker that is the culprit has to run again. */
        bool plain = failure->pass == PASS_DEEP && failure->status.phase != PHASE_CHECKER;

        if (!worker_pass(worker, plain ? PASS_CHECKED : failure->pass))
            return false;
    } while (worker->answered && worker->passes < failure->passes);
    return true;
}

static bool find_stack(const inquiry_t *inquiry, trace_result_t *trace)
{
    const result_t *result = inquiry->result;
    failure_t *failure = &trace->failure;
    settings_t brief = *result->settings;
    worker_t worker;

    if (!locate_failure(failure, &failure->status, &result->build, result->allocator))
        return false;
    if (!inquiry->debug.worker)
        return true;
    brief.seconds = REPLAY_SECONDS;
    brief.call_ms = failure->stopped ? REPLAY_CALL_MS : brief.call_ms;

    bool ran = replay(&worker, &inquiry->debug, &brief, trace);

    if (ran && worker.status.end == failure->status.end && worker.status.op == failure->status.op)
        ran = locate_failure(failure, &worker.status, &inquiry->debug, result->allocator);
    worker_close(&worker);
    return ran;
}

static void describe_store(const worker_t *worker, failure_t *failure)
{
    const trace_t *trace = worker->trace;
    const status_t *status = &worker->status;
    size_t op = worker_failing_op(worker), noticed = failure->op;
    SCOPED char *earlier = failure->detail;

    failure->detail = NULL;
    failure->op = op;
    if (status->store_size && failure->stack.count)
        text_append(&failure->detail, "%s wrote %s at %s\n", failure->stack.items[0],
                    text_size(status->store_size).text,
                    describe_address(worker, status->address).text);
    text_append(&failure->detail, "%s", earlier ? earlier : "");
    if (noticed != op && noticed < IN_INIT)
        text_append(&failure->detail, "It was noticed later, at %s:%" PRIu32 " (%s).\n",
                    trace->name, trace->origins[noticed].line, describe_op(trace, noticed).text);
}

/* Without a watched build, or if that is too slow, the fast one still finds the op. */
static bool find_store(const inquiry_t *inquiry, trace_result_t *trace)
{
    const result_t *result = inquiry->result;
    const build_t *builds[] = {&inquiry->watched, &result->build};
    failure_t *failure = &trace->failure;
    bool ran = true, found = false;

    for (size_t i = 0; i < 2 && ran && !found; i++) {
        settings_t brief = *result->settings;
        worker_t worker;

        if (!builds[i]->worker)
            continue;
        brief.seconds = builds[i] == &inquiry->watched ? 5 * REPLAY_SECONDS : brief.seconds;
        ran = replay(&worker, builds[i], &brief, trace);
        found = ran && worker.status.end == failure->status.end;
        if (found && worker.status.store_size)
            ran = locate_failure(failure, &worker.status, builds[i], result->allocator);
        if (found)
            describe_store(&worker, failure);
        worker_close(&worker);
    }
    return ran;
}

static bool diagnose_trace(void *context, size_t index)
{
    const inquiry_t *inquiry = context;
    trace_result_t *trace = &inquiry->result->traces[index];

    if (!trace_failed(trace))
        return true;
    if ((wants_store(&trace->failure) && !find_store(inquiry, trace)) ||
        (wants_stack(&trace->failure) && !find_stack(inquiry, trace)))
        return false;
    trace->failure.hint = hint_for(inquiry->result, trace);
    return true;
}

static bool build_if(inquiry_t *inquiry, bool (*wanted)(const failure_t *), build_t *build,
                     flavour_t flavour)
{
    const result_t *result = inquiry->result;

    for (size_t i = 0; i < result->count; i++)
        if (trace_failed(&result->traces[i]) && wanted(&result->traces[i].failure))
            return build_worker(build, result->allocator, result->settings, result->build.bits,
                                flavour);
    return true;
}

bool judge_diagnose(result_t *result, size_t jobs)
{
    inquiry_t inquiry = {.result = result};
    bool ran = build_if(&inquiry, wants_stack, &inquiry.debug, FLAVOUR_DEBUG) &&
               build_if(&inquiry, wants_store, &inquiry.watched, FLAVOUR_WATCHED) &&
               parallel_for(result->count, jobs, diagnose_trace, &inquiry);

    build_free(&inquiry.debug);
    build_free(&inquiry.watched);
    return ran;
}

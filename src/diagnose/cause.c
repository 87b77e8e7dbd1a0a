/* Looks behind each failure for its cause, and tells the story of the clearest one. */
#include "diagnose/diagnose_private.h"

#include "base/base.h"
#include "compile/compile.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The inquiry ---- */

/* Replays failing traces on the watched build, and learns the layout from one of them. */

typedef struct {
    result_t *result;
    const build_t *watched;
    machine_t brief;           /* with those limits */
    format_t inferred, format; /* the second has our assumptions too */
    links_t links;
} inquiry_t;

bool may_have_cause(const job_result_t *job)
{
    const failure_t *failure = &job->failure;

    if (!job_failed(job) || job->job.kind != JOB_TRACE || job_is_hidden(&job->job) ||
        !failure->passes)
        return false;
    if (job_is_giant(&job->job)) /* the log would stop at its first giant block */
        return false;
    return failure->pass < PASS_TIMED && failure->stopped != STOP_TOO_SLOW;
}

/* Close the log either way. The op at which the damage was noticed may be later than the one that
 * the failure names. */
static bool record_failure(log_t *log, const inquiry_t *inquiry, const job_result_t *job)
{
    plan_t plan = {.build = inquiry->watched, .machine = &inquiry->brief, .job = job->job};

    if (job->failure.passes == 1 && job->failure.op < IN_INIT)
        plan.length = job->failure.op + 1;
    return log_record(log, plan, job->failure.passes);
}

/* The layout is learnt from the failing trace that got furthest. */
static bool start_inquiry(inquiry_t *inquiry, result_t *result, const build_t *watched)
{
    const job_result_t *furthest = NULL;
    log_t log;

    *inquiry = (inquiry_t){.result = result, .watched = watched, .brief = *result->machine};
    inquiry->brief.seconds = REPLAY_SECONDS;
    inquiry->brief.call_ms = REPLAY_CALL_MS;
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (may_have_cause(it) &&
            (!furthest || furthest->failure.op == IN_INIT ||
             (it->failure.op != IN_INIT && it->failure.op > furthest->failure.op)))
            furthest = it;
    if (!furthest)
        return true;

    bool ran = record_failure(&log, inquiry, furthest);

    if (ran)
        inquiry->inferred = blocks_infer(&log);
    inquiry->format = assume_usual_tags(inquiry->inferred, &log);
    inquiry->links.width = watched->bits / 8;
    if (inquiry->format.header)
        inquiry->links = links_infer(&log, &inquiry->format);
    log_close(&log);
    return ran;
}

static bool rests_on_assumption(const inquiry_t *inquiry, breach_kind_t kind)
{
    if (kind == BREACH_NO_TILING || kind == BREACH_TOO_SMALL || kind == BREACH_NO_HEADER ||
        kind == BREACH_TOO_LONG)
        return !inquiry->inferred.header;
    if (kind == BREACH_FOOTER)
        return !inquiry->inferred.footer;
    return inquiry->format.use_mask != inquiry->inferred.use_mask;
}

/* Searches that log. A layout is in doubt if part of it was assumed, or if the allocator long
 * outlives the breach. */
static suspect_t suspect_in(const log_t *log, const inquiry_t *inquiry, const job_result_t *job)
{
    enum { LONG_AFTER = 200 }; /* ops */
    suspect_t suspect = find_suspect(log, &inquiry->format, &inquiry->links, job);
    size_t op = suspect.op == IN_INIT ? 0 : suspect.op;

    suspect.is_guess = rests_on_assumption(inquiry, suspect.breach.kind);
    if (job->failure.op < IN_INIT && job->failure.op > op + LONG_AFTER)
        suspect.is_guess = true;
    return suspect;
}

/* ---- The story ---- */

/* Tells of one failure in full. Shrinks the clearest failure, finds its cause again, and lists the
 * ops and the words. */

enum { SHRINK_EFFORT = 1000000, OPS_SHOWN = 12 };

static void list_ops(char **story, const log_t *log, size_t culprit)
{
    const worker_t *worker = &log->worker;
    size_t end = culprit == IN_INIT ? 0 : culprit + 1,
           first = end > OPS_SHOWN ? end - OPS_SHOWN : 0;

    if (first > 0)
        text_append(story, "    ...\n");
    for (size_t op = first; op < end; op++) {
        bool placed = op < worker->status.returned && worker->shared.addresses[op];
        char *line =
            text_format("%5zu  %-12s %-13s%s", op + 1, describe_op(worker->plan.job.trace, op).text,
                        placed ? describe_address(worker, worker->shared.addresses[op]).text : "",
                        op == culprit ? "<- the heap goes wrong here" : "");

        text_trim(line);
        text_append(story, "%s\n", line);
    }
}

static void introduce_ops(char **story, const job_result_t *job, size_t culprit, bool is_shrunk)
{
    if (culprit == IN_INIT)
        return;
    if (job->failure.passes > 1)
        text_append(story, "After one whole replay, and a second mm_init:\n\n");
    else if (!is_shrunk)
        text_append(story, "On %s:\n\n", job->job.name);
    else if (culprit == 0)
        text_append(story, "One op is enough:\n\n");
    else
        text_append(story, "These %zu ops are enough:\n\n", culprit + 1);
}

/* Leaves the story untold unless this trace shows a cause in the same function as `wanted`. */
static bool tell_of(const inquiry_t *inquiry, const job_result_t *job, const cause_t *wanted,
                    bool is_shrunk)
{
    result_t *result = inquiry->result;
    cause_t cause = {0};
    suspect_t suspect = {0};
    log_t log;
    bool ran = record_failure(&log, inquiry, job);

    if (ran) {
        suspect = suspect_in(&log, inquiry, job);
        ran = word_cause(&cause, &suspect, &log);
    }
    if (ran && causes_are_alike(&cause, wanted)) {
        char **story = &result->story;

        introduce_ops(story, job, cause.op, is_shrunk);
        list_ops(story, &log, cause.op);
        text_append(story, "\n  %s.\n", cause.message);
        for (size_t i = 1; i < cause.stack.count; i++)
            text_append(story, "    from %s\n", describe_frame(&cause.stack.frames[i]).text);
        if (suspect.witnesses[0].word.role)
            text_append(story, "\n");
        word_witnesses(story, &suspect, &log, &inquiry->format, &inquiry->links);

        char *layout = describe_layout(&inquiry->inferred, &inquiry->links);

        text_append(story, "\n  %s\n", layout);
    }
    log_close(&log);
    return ran;
}

/* Of the cause that the most traces share, the trace that fails soonest. NULL if none has one. */
static const job_result_t *clearest_failure(const result_t *result)
{
    const job_result_t *best = NULL;
    size_t best_company = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        size_t company = 0;

        for (size_t i = 0; i < result->count; i++)
            if (causes_are_alike(&it->failure.cause, &result->jobs[i].failure.cause))
                company++;
        if (company > best_company ||
            (best && company == best_company && it->failure.op < best->failure.op)) {
            best = it;
            best_company = company;
        }
    }
    return best;
}

/* Sets the result's story, if any failure has a cause. */
static bool tell_story(const inquiry_t *inquiry)
{
    result_t *result = inquiry->result;
    const job_result_t *job = clearest_failure(result);
    machine_t brief = *result->machine;
    trace_t smallest;

    if (!job)
        return true;
    result->story_job = (size_t)(job - result->jobs);
    brief.call_ms = REPLAY_CALL_MS;

    /* A trace that will not shrink, as it does not fail alike twice, has its story all the same. */
    if (shrink(&result->build, &brief, job, &(shrink_limits_t){.effort = SHRINK_EFFORT},
               &smallest)) {
        job_result_t small = job_result_start(job_of_trace(&smallest, brief.heap));
        bool ran = check_job(&result->build, &brief, &small);

        if (ran && may_have_cause(&small))
            ran = tell_of(inquiry, &small, &job->failure.cause, true);
        if (!ran || result->story)
            return ran;
    }
    return tell_of(inquiry, job, &job->failure.cause, false);
}

/* ---- Every failure ---- */

/* Reads the heap's history out of each failing trace's log. */

static bool find_cause(void *context, size_t index)
{
    const inquiry_t *inquiry = context;
    job_result_t *job = &inquiry->result->jobs[index];
    log_t log;

    if (!may_have_cause(job))
        return true;

    bool ran = record_failure(&log, inquiry, job);

    if (ran) {
        suspect_t suspect = suspect_in(&log, inquiry, job);

        ran = word_cause(&job->failure.cause, &suspect, &log);
    }
    log_close(&log);
    return ran;
}

bool find_causes(result_t *result, const build_t *watched, bool wants_story, size_t threads)
{
    inquiry_t inquiry;

    if (!start_inquiry(&inquiry, result, watched))
        return false;
    if (!parallel_for(result->count, threads, find_cause, &inquiry))
        return false;
    return !wants_story || tell_story(&inquiry);
}

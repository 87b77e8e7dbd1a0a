/* Replays failing traces on the watched build, and learns the layout from one of them. */
#include "diagnose/inquiry.h"

#include "layout/usual.h"
#include "suspect/search.h"

bool may_have_cause(const job_result_t *job)
{
    const failure_t *failure = &job->failure;

    if (!job_failed(job) || job->job.kind != JOB_TRACE || job_is_hidden(job) || !failure->passes)
        return false;
    if (job_is_giant(&job->job)) /* the log would stop at its first giant block */
        return false;
    return failure->pass < PASS_TIMED && failure->stopped != STOP_TOO_SLOW;
}

/* The op at which the damage was noticed may be later than the one that the failure names. */
bool record_failure(log_t *log, const inquiry_t *inquiry, const job_result_t *job)
{
    plan_t plan = {.build = inquiry->watched, .machine = &inquiry->brief, .job = job->job};

    if (job->failure.passes == 1 && job->failure.op < IN_INIT)
        plan.length = job->failure.op + 1;
    return log_record(log, plan, job->failure.passes);
}

/* The layout is learnt from the failing trace that got furthest. */
bool start_inquiry(inquiry_t *inquiry, result_t *result, const build_t *watched)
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

/* A layout is in doubt if part of it was assumed, or if the allocator long outlives the breach. */
suspect_t suspect_in(const log_t *log, const inquiry_t *inquiry, const job_result_t *job)
{
    enum { LONG_AFTER = 200 }; /* ops */
    suspect_t suspect = find_suspect(log, &inquiry->format, &inquiry->links, job);
    size_t op = suspect.op == IN_INIT ? 0 : suspect.op;

    suspect.is_guess = rests_on_assumption(inquiry, suspect.breach.kind);
    if (job->failure.op < IN_INIT && job->failure.op > op + LONG_AFTER)
        suspect.is_guess = true;
    return suspect;
}

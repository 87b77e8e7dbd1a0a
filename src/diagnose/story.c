/* Shrinks the clearest failure, finds its cause again, and lists the ops and the words. */
#include "diagnose/story.h"

#include "diagnose/shrink.h"
#include "diagnose/witnesses.h"
#include "diagnose/wording.h"
#include "judge/check.h"
#include "judge/describe.h"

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
        ran = word_cause(&cause, &suspect, &log, result->allocator);
    }
    if (ran && causes_are_alike(&cause, wanted)) {
        char **story = &result->story;

        introduce_ops(story, job, cause.op, is_shrunk);
        list_ops(story, &log, cause.op);
        text_append(story, "\n  %s.\n", cause.message);
        for (size_t i = 1; i < cause.stack.count; i++)
            text_append(story, "    from %s\n", cause.stack.items[i]);
        if (suspect.witnesses[0].word.role)
            text_append(story, "\n");
        word_witnesses(story, &suspect, &log, &inquiry->format, &inquiry->links, result->allocator);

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

bool tell_story(const inquiry_t *inquiry)
{
    result_t *result = inquiry->result;
    const job_result_t *job = clearest_failure(result);
    machine_t brief = *result->machine;
    result_t view = *result;
    trace_t smallest;

    if (!job)
        return true;
    result->story_job = (size_t)(job - result->jobs);
    brief.call_ms = REPLAY_CALL_MS;
    view.machine = &brief;

    /* A trace that will not shrink, as it does not fail alike twice, has its story all the same. */
    if (shrink(&view, job, &(shrink_limits_t){.effort = SHRINK_EFFORT}, &smallest)) {
        job_result_t small = job_result_start(job_of_trace(&smallest, brief.heap));
        bool ran = check_job(&view, &small, &(budget_t){0});

        if (ran && may_have_cause(&small))
            ran = tell_of(inquiry, &small, &job->failure.cause, true);
        if (!ran || result->story)
            return ran;
    }
    return tell_of(inquiry, job, &job->failure.cause, false);
}

/* Reads the heap's history out of each failing trace's log. */
#include "diagnose/cause.h"

#include "diagnose/story.h"
#include "diagnose/wording.h"
#include "process/parallel.h"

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

        ran = word_cause(&job->failure.cause, &suspect, &log, inquiry->result->allocator);
    }
    log_close(&log);
    return ran;
}

bool find_causes(result_t *result, const build_t *watched, size_t threads)
{
    inquiry_t inquiry;

    if (!start_inquiry(&inquiry, result, watched))
        return false;
    if (!parallel_for(result->count, threads, find_cause, &inquiry))
        return false;
    return !result->wants_story || tell_story(&inquiry);
}

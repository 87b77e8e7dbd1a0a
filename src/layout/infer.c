/* Learns from the start of one trace, on a watched build. */
#include "layout/infer.h"

#include "base/numbers.h"
#include "layout/links.h"

/* How many ops of it the allocator gets through. */
static size_t sound_ops(const job_result_t *job)
{
    if (job->job.kind != JOB_TRACE)
        return 0;
    if (job->verdict == VERDICT_VALID)
        return job->job.length;
    return job->failure.passes && job->failure.op < IN_INIT ? job->failure.op + 1 : 0;
}

/* A trace that frees early shows more than one that only allocates. */
static size_t lessons_in(const job_result_t *job)
{
    size_t length = (size_t)smaller_of(sound_ops(job), LEARNING_OPS), frees = 0;

    for (size_t i = 0; i < length; i++)
        if (job->job.trace->ops[i].kind == OP_FREE)
            frees++;
    return length + frees;
}

bool infer_layout(result_t *result)
{
    const job_result_t *best = result->jobs;
    build_t build;
    log_t log = {0};

    for (size_t i = 1; i < result->count; i++)
        if (lessons_in(&result->jobs[i]) > lessons_in(best))
            best = &result->jobs[i];
    if (!sound_ops(best) || result->build.foreign || result_can_walk(result))
        return true;

    plan_t plan = plan_for(result, best);
    bool ran = build_worker(&build, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_WATCHED);

    plan.build = &build;
    plan.length = (size_t)smaller_of(sound_ops(best), LEARNING_OPS);
    if (ran && build.worker)
        ran = log_record(&log, plan, 1);
    if (ran && build.worker)
        result->format = blocks_infer(&log);
    result->layout = describe_layout(&result->format, NULL);
    log_close(&log);
    return ran;
}

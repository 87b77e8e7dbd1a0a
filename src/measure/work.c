/*
 * Speed without a clock. The checked passes have counted the work; here it becomes nominal
 * seconds, so that one set of formulas serves both meters.
 */
#include "measure/work.h"

#include "config.h"
#include "judge/word_size.h"
#include "measure/score.h"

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

bool measure_work(result_t *result, const reference_t *reference)
{
    result_t counted = result_start(&reference->allocator, &reference->machine, result->scoring);
    bool ran = true;

    if (result->allocator->library || reference->allocator.library)
        return fail("a shared library can only be timed, and not counted by --meter work");
    if (reference->allocator.name && !reference->allocator.foreign)
        ran = count_reference(&counted, result);
    for (size_t i = 0; ran && i < result->count; i++)
        if (result->jobs[i].verdict == VERDICT_VALID &&
            counts_for(result, &result->jobs[i], MEASURE_SPEED))
            set_seconds(result, i, reference, &counted);
    return ran;
}

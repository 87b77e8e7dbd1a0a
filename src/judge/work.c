/*
 * Speed without a clock. The checked passes have counted the work; here it becomes nominal
 * seconds, so that one set of formulas serves both meters.
 */
#include "config.h"
#include "judge/judge.h"
#include "judge/score.h"

static double seconds_of(uint64_t work)
{
    return (double)work / LAB_WORK_PER_SECOND;
}

static bool count_reference(const reference_t *reference, const suite_t *suite, result_t *counted)
{
    result_start(counted, &reference->allocator, &reference->settings, suite);
    if (!judge_check(counted, 1))
        return false;

    const trace_result_t *failure = first_failure(counted);

    return !failure || fail("the reference allocator fails on %s: %s", failure->trace->name,
                            failure->failure.message);
}

bool judge_work(result_t *result, const reference_t *reference)
{
    result_t counted = {0};
    bool is_allocator = reference->allocator.name && !reference->allocator.foreign;

    if (result->allocator->library || reference->allocator.library)
        return fail("a shared library can only be timed, and not counted by --meter work");

    bool ran = !is_allocator || count_reference(reference, result->suite, &counted);

    for (size_t i = 0; ran && i < result->count; i++) {
        trace_result_t *trace = &result->traces[i];
        size_t ops = trace->trace->op_count;

        if (trace->verdict != VERDICT_VALID || !counts_for(result, trace, MEASURE_SPEED))
            continue;
        trace->libc_seconds = seconds_of(ops * result->settings->work_per_op);
        trace->seconds = result->build.foreign ? trace->libc_seconds : seconds_of(trace->work);
        trace->reference_seconds = is_allocator ? seconds_of(counted.traces[i].work)
                                   : reference->allocator.foreign
                                       ? trace->libc_seconds
                                       : (double)ops / reference->ops_per_second;
    }
    result_free(&counted);
    return ran;
}

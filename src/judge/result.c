/* Makes and fills results. */
#include "judge/judge_private.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>

const char *verdict_name(verdict_t verdict)
{
    static const char *const names[] = {
        [VERDICT_VALID] = "valid",
        [VERDICT_MISALIGNED] = "misaligned",
        [VERDICT_OUTSIDE_HEAP] = "outside-heap",
        [VERDICT_OVERLAP] = "overlap",
        [VERDICT_PAYLOAD_CORRUPTED] = "payload-corrupted",
        [VERDICT_REALLOC_LOST_DATA] = "realloc-lost-data",
        [VERDICT_CALLOC_NOT_ZEROED] = "calloc-not-zeroed",
        [VERDICT_CHECKER_FAILED] = "checker-failed",
        [VERDICT_OBJECT_LOST] = "object-lost",
        [VERDICT_WRONG_EDGE] = "wrong-edge",
        [VERDICT_OUT_OF_MEMORY] = "out-of-memory",
        [VERDICT_CRASH] = "crash",
        [VERDICT_TIMEOUT] = "timeout",
        [VERDICT_EXITED] = "exited",
        [VERDICT_RULE_VIOLATION] = "rule-violation",
        [VERDICT_COMPILE_ERROR] = "compile-error",
        [VERDICT_MISSING_FUNCTION] = "missing-function",
        [VERDICT_SKIPPED] = "skipped",
        [VERDICT_DEADLOCK] = "deadlock",
        [VERDICT_RACE] = "race",
    };

    assert(verdict < COUNT(names) && names[verdict]);
    return names[verdict];
}

bool verdict_is_failure(verdict_t verdict)
{
    return verdict != VERDICT_VALID && verdict != VERDICT_SKIPPED;
}

bool job_fail(job_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *message = text_format_list(pattern, arguments);
    va_end(arguments);
    result->verdict = verdict;
    result->failure = (failure_t){.op = op, .message = message};
    result->utilization = result->seconds = NAN;
    return false;
}

bool job_failed(const job_result_t *result)
{
    return verdict_is_failure(result->verdict);
}

const job_result_t *first_failure(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (job_failed(&result->jobs[i]))
            return &result->jobs[i];
    return NULL;
}

double job_speed_ratio(const job_result_t *result)
{
    return result->reference_seconds / result->seconds;
}

double job_ops_per_second(const job_result_t *result)
{
    return (double)result->job.length / result->seconds;
}

bool job_is_hidden(const job_t *job)
{
    return job->kind == JOB_TRACE && job->trace->hidden;
}

job_result_t job_result_start(job_t job)
{
    return (job_result_t){.job = job,
                          .utilization = NAN,
                          .seconds = NAN,
                          .utilization_over_time = NAN,
                          .reference_seconds = NAN,
                          .libc_seconds = NAN};
}

result_t result_start(const allocator_t *allocator, const machine_t *machine,
                      const scoring_t *scoring)
{
    return (result_t){
        .allocator = allocator, .machine = machine, .scoring = scoring, .checker_share = NAN};
}

void result_add_job(result_t *result, job_t job)
{
    result->jobs = grow(result->jobs, result->count, sizeof *result->jobs);
    result->jobs[result->count++] = job_result_start(job);
}

void result_keep_placements(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        result->jobs[i].wants_placements = true;
}

plan_t plan_for(const result_t *result, const job_result_t *job)
{
    return (plan_t){.build = &result->build,
                    .machine = result->machine,
                    .job = job->job,
                    .extras.format = result->format};
}

bool result_can_walk(const result_t *result)
{
    return result->format.header || symbols_export(&result->build.symbols, "mm_walk");
}

const job_result_t *soonest_failure(const result_t *result)
{
    const job_result_t *found = NULL;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (job_failed(it) && (!found || it->failure.op < found->failure.op))
            found = it;
    return found;
}

void result_add_jobs(result_t *result, const jobs_t *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        result_add_job(result, jobs->items[i]);
}

void result_add_traces(result_t *result, const suite_t *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        result_add_job(result, job_of_trace(&suite->traces[i], result->machine->heap));
}

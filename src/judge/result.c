/* Makes and fills results. */
#include "judge/result.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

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
    };

    assert(verdict < COUNT(names) && names[verdict]);
    return names[verdict];
}

bool causes_are_alike(const cause_t *a, const cause_t *b)
{
    if (!a->message || !b->message)
        return false;
    return text_equal(strrchr(a->stack.items[0], ' '), strrchr(b->stack.items[0], ' '));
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
    return result->verdict != VERDICT_VALID && result->verdict != VERDICT_SKIPPED;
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

bool job_is_hidden(const job_result_t *result)
{
    return result->job.kind == JOB_TRACE && result->job.trace->hidden;
}

job_result_t job_result_start(job_t job)
{
    return (job_result_t){.job = job,
                          .utilization = NAN,
                          .seconds = NAN,
                          .clock_seconds = NAN,
                          .utilization_over_time = NAN,
                          .reference_seconds = NAN,
                          .libc_seconds = NAN};
}

result_t result_start(const allocator_t *allocator, const machine_t *machine,
                      const scoring_t *scoring)
{
    return (result_t){.allocator = allocator, .machine = machine, .scoring = scoring};
}

void result_add_job(result_t *result, job_t job)
{
    result->jobs = grow(result->jobs, result->count, sizeof *result->jobs);
    result->jobs[result->count++] = job_result_start(job);
}

result_t result_draft(const result_t *result)
{
    result_t draft = *result;

    draft.jobs = allocate(result->count, sizeof *draft.jobs);
    memcpy(draft.jobs, result->jobs, result->count * sizeof *draft.jobs);
    return draft;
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

const build_t *fast_build(const result_t *result)
{
    return result->unmetered.worker ? &result->unmetered : &result->build;
}

void result_add_note(result_t *result, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *sentence = text_format_list(pattern, arguments);
    va_end(arguments);
    text_append(&result->note, "%s%s", result->note ? "\n" : "", sentence);
}

void result_add_traces(result_t *result, const suite_t *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        result_add_job(result, job_of_trace(&suite->traces[i], result->machine->heap));
}

#include "judge/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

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

    return names[verdict];
}

static void failure_free(failure_t *failure)
{
    free(failure->message);
    free(failure->detail);
    free(failure->source);
    free(failure->hint);
    strings_free(&failure->stack);
}

bool trace_fail(trace_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *message = text_format_list(pattern, arguments);
    va_end(arguments);
    failure_free(&result->failure);
    result->verdict = verdict;
    result->failure = (failure_t){.op = op, .message = message};
    result->utilization = result->seconds = NAN;
    return false;
}

bool trace_failed(const trace_result_t *result)
{
    return result->verdict != VERDICT_VALID && result->verdict != VERDICT_SKIPPED;
}

const trace_result_t *first_failure(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (trace_failed(&result->traces[i]))
            return &result->traces[i];
    return NULL;
}

double trace_speed_ratio(const trace_result_t *result)
{
    return result->reference_seconds / result->seconds;
}

double trace_ops_per_second(const trace_result_t *result)
{
    return (double)result->trace->op_count / result->seconds;
}

uint64_t heap_limit_for(const settings_t *settings, const trace_t *trace)
{
    return trace->is_workload && settings->heap_factor > 0
               ? (uint64_t)(settings->heap_factor * (double)trace->peak_payload)
               : settings->heap;
}

void result_start(result_t *result, const allocator_t *allocator, const settings_t *settings,
                  const suite_t *suite)
{
    *result = (result_t){
        .allocator = allocator, .settings = settings, .suite = suite, .count = suite->count};
    result->traces = allocate(suite->count, sizeof *result->traces);
    for (size_t i = 0; i < suite->count; i++)
        result->traces[i] =
            (trace_result_t){.trace = &suite->traces[i],
                             .probe = settings->conformance ? (probe_t)(i + 1) : PROBE_NONE,
                             .utilization = NAN,
                             .seconds = NAN,
                             .reference_seconds = NAN,
                             .libc_seconds = NAN};
}

void trace_result_free(trace_result_t *result)
{
    failure_free(&result->failure);
    free(result->output);
    free(result->placements);
}

void result_free(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        trace_result_free(&result->traces[i]);
    free(result->traces);
    free(result->note);
    build_free(&result->build);
    *result = (result_t){0};
}

/* Makes a job of each kind. */
#include "run/job.h"

#define MEMLIB_CONTROL
#include "memlib.h"

static const char *const PROBE_NAMES[PROBE_COUNT] = {
    [PROBE_FREE_NULL] = "free(NULL)",
    [PROBE_MALLOC_ZERO] = "malloc(0)",
    [PROBE_REALLOC_NULL] = "realloc(NULL, n)",
    [PROBE_REALLOC_ZERO] = "realloc(p, 0)",
    [PROBE_FAILED_REALLOC] = "a failed realloc keeps its block",
    [PROBE_HUGE_SIZES] = "sizes near SIZE_MAX",
    [PROBE_CALLOC_ZEROES] = "calloc zeroes",
    [PROBE_CALLOC_OVERFLOW] = "calloc overflow",
    [PROBE_RECOVERY] = "recovery after the heap runs out",
    [PROBE_GIANT] = "a size beyond 32 bits",
};

job_t job_of_trace(const trace_t *trace, uint64_t heap_limit)
{
    return (job_t){JOB_TRACE, trace->name, trace->op_count, heap_limit, .trace = trace};
}

job_t job_of_probe(probe_t probe, uint64_t heap_limit)
{
    if (probe == PROBE_GIANT && sizeof(void *) == 8)
        heap_limit = UINT64_C(64) << 30;
    return (job_t){JOB_PROBE, PROBE_NAMES[probe], 1, heap_limit, .probe = probe};
}

job_t job_of_workload(const workload_t *workload, uint64_t heap_limit)
{
    return (job_t){JOB_WORKLOAD, workload->name, workload->step_count, heap_limit,
                   .workload = workload};
}

uint64_t job_peak_bytes(const job_t *job)
{
    if (job->kind == JOB_TRACE)
        return job->trace->peak_payload;
    if (job->kind == JOB_WORKLOAD)
        return job->workload->peak_live_bytes;
    return 0;
}

bool job_is_giant(const job_t *job)
{
    return job_peak_bytes(job) > MEM_SPARSE_LIMIT;
}

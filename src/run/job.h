/* What a worker can be asked to replay: a trace, a probe of --conformance, or a workload. */
#ifndef RUN_JOB_H
#define RUN_JOB_H

#include "run/protocol.h"
#include "trace/trace.h"

/* What a trace is to an allocator, this is to a collector. */
typedef struct {
    const char *name;
    step_t *steps;
    size_t step_count;
    uint64_t peak_live_bytes;
} workload_t;

typedef struct {
    job_kind_t kind;
    const char *name;
    size_t length; /* its ops or steps; a probe is one op */
    uint64_t heap_limit;
    union {
        const trace_t *trace;
        probe_t probe;
        const workload_t *workload;
    };
} job_t;

job_t job_of_trace(const trace_t *trace, uint64_t heap_limit);
job_t job_of_probe(probe_t probe, uint64_t heap_limit);
job_t job_of_workload(const workload_t *workload, uint64_t heap_limit);

/* The most bytes that it has live at once, where that is known; otherwise 0. */
uint64_t job_peak_bytes(const job_t *job);
bool job_is_giant(const job_t *job); /* it needs a sparse heap */

#endif

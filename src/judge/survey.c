/*
 * Where the heap went, at the op where the most payload is live. This is a replay of its own, so
 * that a fault in mm_walk cannot change a verdict.
 */
#include <math.h>

#include "judge/judge.h"
#include "judge/worker.h"

/* The least padding that any allocator could have: the next payload must be aligned. */
static uint64_t alignment_padding(const trace_t *trace, uint64_t align)
{
    uint64_t padding = 0;

    for (const op_t *op = trace->ops; op <= trace->ops + trace->peak_op; op++) {
        padding += -op->size % align;
        if (op->block != NO_BLOCK)
            padding -= -trace->ops[op->block].size % align;
    }
    return padding;
}

static void split_heap(const worker_t *worker, const trace_t *trace, trace_result_t *result)
{
    const status_t *status = &worker->status;
    uint64_t *parts = result->parts, payload = trace->peak_payload;
    bool sound = worker->answered && status->end == END_FINISHED;
    uint64_t heap = status->returned == worker->trace->op_count ? worker->heap_sizes[trace->peak_op]
                                                                : result->heap_bytes;

    if (heap < payload || heap > result->heap_bytes)
        heap = result->heap_bytes;
    parts[PART_PAYLOAD] = payload;
    parts[PART_LATER] = result->heap_bytes - heap;
    result->walked = sound && status->walked_capacity >= payload &&
                     status->walked_capacity <= heap &&
                     status->walked_free <= heap - status->walked_capacity &&
                     symbols_export(&worker->build->symbols, "mm_walk");
    if (result->walked) {
        parts[PART_PADDING] = status->walked_capacity - payload;
        parts[PART_FREE] = status->walked_free;
        parts[PART_METADATA] = heap - status->walked_capacity - status->walked_free;
        return;
    }

    uint64_t padding = alignment_padding(trace, worker->settings->align);

    parts[PART_PADDING] = padding < heap - payload ? padding : heap - payload;
    parts[PART_UNKNOWN] = heap - payload - parts[PART_PADDING];
}

static bool survey_trace(const result_t *whole, trace_result_t *result)
{
    trace_t start = *result->trace;
    worker_t worker;

    start.op_count = start.peak_op + 1;
    worker_open(&worker, &whole->build, whole->settings, &start);

    bool ran = worker_start(&worker) && worker_pass(&worker, PASS_SURVEY);

    if (ran)
        split_heap(&worker, result->trace, result);
    worker_close(&worker);
    result->surveyed = ran;
    return ran;
}

bool judge_survey(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (!isnan(result->traces[i].utilization) && !survey_trace(result, &result->traces[i]))
            return false;
    return true;
}

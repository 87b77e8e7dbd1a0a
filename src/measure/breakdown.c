/*
 * Where the heap went, at the op where the most payload is live. This is a replay of its own, so
 * that a fault in mm_walk cannot change a verdict.
 */
#include "measure/breakdown.h"

#include <math.h>

#include "base/numbers.h"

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

/* The heap's size after the op of peak payload, as far as the replay can be believed. */
static uint64_t heap_at_peak(const worker_t *worker, const job_result_t *result)
{
    const trace_t *trace = result->job.trace;
    uint64_t heap = worker->shared.heap_sizes[trace->peak_op];

    if (worker->status.returned != worker->orders.length)
        return result->heap_bytes;
    if (heap < trace->peak_payload || heap > result->heap_bytes)
        return result->heap_bytes;
    return heap;
}

/* Whether the heap was walked, and the sums are possible. */
static bool walk_is_sound(const worker_t *worker, uint64_t payload, uint64_t heap)
{
    const status_t *status = &worker->status;

    if (!symbols_export(&worker->plan.build->symbols, "mm_walk") &&
        !worker->orders.extras.format.header)
        return false;
    if (!worker->answered || status->end != END_FINISHED)
        return false;
    return status->walked_capacity >= payload && status->walked_capacity <= heap &&
           status->walked_free <= heap - status->walked_capacity;
}

static void split_heap(const worker_t *worker, job_result_t *result)
{
    const trace_t *trace = result->job.trace;
    const status_t *status = &worker->status;
    uint64_t *parts = result->parts;
    uint64_t payload = trace->peak_payload, heap = heap_at_peak(worker, result);

    result->has_breakdown = true;
    result->walked = walk_is_sound(worker, payload, heap);
    parts[PART_PAYLOAD] = payload;
    parts[PART_LATER] = result->heap_bytes - heap;
    if (result->walked) {
        parts[PART_PADDING] = status->walked_capacity - payload;
        parts[PART_FREE] = status->walked_free;
        parts[PART_METADATA] = heap - status->walked_capacity - status->walked_free;
    } else {
        uint64_t padding = alignment_padding(trace, worker->plan.machine->align);

        parts[PART_PADDING] = smaller_of(padding, heap - payload);
        parts[PART_UNKNOWN] = heap - payload - parts[PART_PADDING];
    }
}

static bool break_down(const result_t *whole, job_result_t *result)
{
    plan_t plan = plan_for(whole, result);

    plan.length = result->job.trace->peak_op + 1;

    worker_t worker = {.plan = plan};
    bool ran = replay(&worker, PASS_BREAKDOWN);

    if (ran)
        split_heap(&worker, result);
    worker_close(&worker);
    return ran;
}

bool measure_breakdown(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (!isnan(result->jobs[i].utilization) && !break_down(result, &result->jobs[i]))
            return false;
    return true;
}

/* What an allocator did with its heap, op by op. */
#include "heap/heap.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The history ---- */

/* Replays a trace once more, and keeps the logs. */

static void *copy_of(const void *items, size_t count, size_t size)
{
    return memcpy(allocate(count + 1, size), items, count * size);
}

/* Copies the worker's logs, up to and including any op that failed. */
static void keep(history_t *history, const worker_t *worker, const job_result_t *trace)
{
    const status_t *status = &worker->status;
    size_t done = (size_t)status->returned;

    if (job_failed(trace) && trace->failure.op < done)
        done = trace->failure.op + 1;
    history->size_after_init = status->size_after_init;
    history->peak = status->heap_peak;
    history->done = done;
    history->offsets = copy_of(worker->shared.addresses, done, sizeof(uint64_t));
    history->heap_sizes = copy_of(worker->shared.heap_sizes, done, sizeof(uint64_t));
    history->orders = worker->orders;
    history->mapping_count = (size_t)status->mapping_count;
    history->mappings_of_init = (size_t)smaller_of(status->mappings_of_init, status->mapping_count);
    history->mappings = copy_of(worker->shared.mappings, history->mapping_count, sizeof(mapping_t));
    for (size_t i = 0; i < done; i++) {
        history->offsets[i] -= status->heap_start;
        if (history->offsets[i] > heap_span(&worker->orders))
            history->offsets[i] = NO_PLACEMENT;
    }
    if (!worker->orders.extras.hole_limit)
        return;
    history->malloc_visits = status->malloc_visits;
    history->free_visits = status->free_visits;
    history->walks = (size_t)status->walks;
    history->hole_count = (size_t)smaller_of(status->hole_count, worker->orders.extras.hole_limit);
    history->walked = copy_of(worker->shared.walked, done, sizeof *history->walked);
    history->blocks = copy_of(worker->shared.blocks, done, sizeof(block_t));
    history->holes = copy_of(worker->shared.holes, history->hole_count, sizeof(block_t));
    for (size_t i = 0; i < done; i++)
        history->blocks[i].start = history->offsets[i] - history->blocks[i].header;
    for (size_t i = 0; i < history->hole_count; i++)
        history->holes[i].start -= status->heap_start;
}

/* Leaves the history empty if `walking` and the walk failed. */
static bool record(history_t *history, const result_t *result, const job_result_t *trace,
                   const history_plan_t *recording, bool walking)
{
    window_t window = recording->window;
    plan_t plan = plan_for(result, trace);

    /* A fault that shows only on a second replay needs the whole of the first. */
    bool twice = job_failed(trace) && trace->failure.passes > 1;

    plan.length = window.end;
    if (twice)
        plan.length = trace->job.length;
    else if (job_failed(trace) && trace->failure.op < window.end)
        plan.length = trace->failure.op + 1;
    plan.build = recording->build;
    plan.extras.map_from = window.first;
    plan.extras.map_at = trace->job.trace->peak_op + 1;
    plan.extras.walk_budget = recording->walk_budget;
    plan.extras.hole_limit = walking ? recording->hole_limit : 0;

    worker_t worker = {.plan = plan};
    bool ran = true;

    if (twice)
        ran = replay(&worker, PASS_CHECKED);
    if (ran && (!twice || worker.answered))
        ran = replay(&worker, walking ? PASS_MAPPED : PASS_CHECKED);

    bool walk_failed =
        walking && (worker.status.phase == PHASE_WALK || worker.stopped == STOP_TOO_SLOW);

    if (ran && !walk_failed)
        keep(history, &worker, trace);
    worker_close(&worker);
    return ran;
}

bool history_record(history_t *history, const result_t *result, const job_result_t *trace,
                    const history_plan_t *recording)
{
    *history = (history_t){0};
    if (result_can_walk(result) && !record(history, result, trace, recording, true))
        return false;
    if (history->offsets)
        return true;

    /* A damaged heap may be more than mm_walk can bear; the addresses alone will do. */
    return record(history, result, trace, recording, false);
}

block_t history_block(const history_t *history, size_t op)
{
    assert(op < history->done);
    if (history->blocks)
        return history->blocks[op];
    return (block_t){.start = history->offsets[op], .op = (uint32_t)op};
}

uint64_t history_front(const history_t *history, const trace_t *trace)
{
    uint64_t front = history->heap_sizes[history->done - 1];

    for (size_t op = 0; op < history->done; op++)
        if (trace->ops[op].size)
            front = smaller_of(front, history_block(history, op).start);
    for (size_t i = 0; i < history->hole_count; i++)
        front = smaller_of(front, history->holes[i].start);
    return front;
}

/* ---- The breakdown ---- */

/*
 * Where the heap went, at the op where the most payload is live. This is a replay of its own, so
 * that a fault in mm_walk cannot change a verdict.
 */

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

/* Replays a trace once more, and keeps the logs. */
#include "profile/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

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
    history->outlines = copy_of(worker->shared.outlines, done, sizeof(outline_t));
    history->holes = copy_of(worker->shared.holes, history->hole_count, sizeof(hole_t));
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

uint64_t history_front(const history_t *history, const trace_t *trace)
{
    uint64_t front = history->heap_sizes[history->done - 1];

    for (size_t op = 0; op < history->done; op++) {
        uint64_t header = history->outlines ? history->outlines[op].header : 0;

        if (trace->ops[op].size)
            front = smaller_of(front, history->offsets[op] - header);
    }
    for (size_t i = 0; i < history->hole_count; i++)
        front = smaller_of(front, history->holes[i].offset);
    return front;
}

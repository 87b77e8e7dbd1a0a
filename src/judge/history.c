#include "judge/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "judge/worker.h"

/* With more free blocks than this, a page would be too large. Later ones are not drawn. */
enum { HOLE_LIMIT = 250000 };

static void *copy_of(const void *items, size_t count, size_t size)
{
    return memcpy(allocate(count + 1, size), items, count * size);
}

static void keep(history_t *history, const worker_t *worker, const trace_result_t *trace)
{
    const status_t *status = &worker->status;
    size_t done = (size_t)status->returned;

    if (trace_failed(trace) && trace->failure.op < done)
        done = trace->failure.op + 1;
    history->done = done;
    history->offsets = copy_of(worker->addresses, done, sizeof(uint64_t));
    history->heap_sizes = copy_of(worker->heap_sizes, done, sizeof(uint64_t));
    for (size_t i = 0; i < done; i++)
        if ((history->offsets[i] -= status->heap_start) > worker->job.heap_limit)
            history->offsets[i] = NO_PLACEMENT;
    if (!worker->job.hole_limit)
        return;
    history->walks = (size_t)status->walks;
    history->hole_count = status->hole_count < HOLE_LIMIT ? (size_t)status->hole_count : HOLE_LIMIT;
    history->outlines = copy_of(worker->outlines, done, sizeof(outline_t));
    history->holes = copy_of(worker->holes, history->hole_count, sizeof(hole_t));
}

static bool replay(history_t *history, const result_t *result, window_t window, bool walking)
{
    const trace_result_t *trace = &result->traces[0];
    trace_t start = *trace->trace;
    worker_t worker;

    /* A fault that shows only on a second replay needs the whole of the first. */
    bool twice = trace_failed(trace) && trace->failure.passes > 1;

    if (!twice)
        start.op_count = trace_failed(trace) && trace->failure.op < window.end
                             ? trace->failure.op + 1
                             : window.end;
    worker_open(&worker, &result->build, result->settings, &start);
    worker.job.map_from = window.first;
    worker.job.hole_limit = walking ? HOLE_LIMIT : 0;

    bool ran = worker_start(&worker) && (!twice || worker_pass(&worker, PASS_CHECKED));

    if (ran && (!twice || worker.answered))
        ran = worker_pass(&worker, walking ? PASS_MAPPED : PASS_CHECKED);

    /* A damaged heap may be more than mm_walk can bear; the addresses alone will do. */
    bool walk_failed =
        walking && (worker.status.phase == PHASE_WALK || worker.stopped == STOP_TOO_SLOW);

    if (ran && !walk_failed)
        keep(history, &worker, trace);
    worker_close(&worker);
    return ran && (!walk_failed || replay(history, result, window, false));
}

bool history_record(history_t *history, const result_t *result, window_t window)
{
    *history = (history_t){0};
    return replay(history, result, window, symbols_export(&result->build.symbols, "mm_walk"));
}

void history_free(history_t *history)
{
    free(history->offsets);
    free(history->heap_sizes);
    free(history->outlines);
    free(history->holes);
}

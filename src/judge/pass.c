/* Puts together the verdict on a pass's placements and the one on its ending. */
#include "judge/pass.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "judge/ending.h"
#include "judge/foreign.h"
#include "judge/placement.h"

static bool is_well_placed(const worker_t *worker, const uint64_t *known, job_result_t *result)
{
    size_t log_bytes = (size_t)worker->orders.length * sizeof *known;

    if (worker->orders.kind != JOB_TRACE)
        return true;
    if (worker->orders.foreign) /* its timed passes earn no score, and all differ */
        return worker->pass == PASS_TIMED || judge_foreign_placements(worker, result);
    if (known && worker->status.heap_peak == result->heap_bytes &&
        memcmp(known, worker->shared.addresses, log_bytes) == 0)
        return true;
    return judge_placements(worker, result);
}

static void keep_output(const worker_t *worker, job_result_t *result)
{
    if (!worker->output_bytes)
        return;
    result->output = text_defuse(text_copy(worker->output));
    result->output_bytes = worker->output_bytes;
}

/* After a bad address, how the worker went on to end is beside the point. */
static void keep_evidence(const worker_t *worker, failure_t *failure, bool placed)
{
    failure->passes = worker->passes;
    failure->pass = worker->pass;
    if (placed) {
        failure->stopped = worker->stopped;
        failure->status = worker->status;
    } else {
        failure->status = (status_t){.address = worker->shared.addresses[failure->op],
                                     .heap_size = worker->status.heap_size};
        if (failure->fatal_mapping) { /* a replay can stop just there, for the stack */
            failure->status.end = END_UNMAPPED_LIVE;
            failure->status.op = failure->op;
        }
        if (failure->op == worker->status.op) /* or they may have come later */
            failure->status.refusals = worker->status.refusals;
    }
}

static double utilization_over_time(const worker_t *worker)
{
    const op_t *ops = worker->plan.job.trace->ops;
    double live = 0, payloads = 0, heaps = 0;

    for (size_t i = 0; i < worker->orders.length; i++) {
        live += (double)ops[i].size;
        if (ops[i].block != NO_BLOCK)
            live -= (double)ops[ops[i].block].size;
        payloads += live;
        heaps += (double)worker->shared.heap_sizes[i];
    }
    return heaps > payloads ? payloads / heaps : 1;
}

/* Of all the valid passes, the worst counts. */
static void keep_figures(const worker_t *worker, job_result_t *result)
{
    const status_t *status = &worker->status;

    result->heap_bytes = larger_of(result->heap_bytes, status->heap_peak);
    result->utilization = 1;
    if (result->heap_bytes)
        result->utilization = (double)job_peak_bytes(&result->job) / (double)result->heap_bytes;
    if (worker->plan.machine->meter == METER_WORK && status->work > result->work) {
        result->work = status->work;
        result->worst_call = status->worst_call;
    }
    if (worker->orders.kind == JOB_TRACE && worker->pass != PASS_TIMED)
        result->utilization_over_time = utilization_over_time(worker);
    if (worker->pass == PASS_CHECKED) {
        result->collector.collections = status->collections;
        result->collector.leaked_bytes = status->leaked_bytes;
    }
}

bool judge_pass(const worker_t *worker, const uint64_t *known, job_result_t *result)
{
    /* A bad address comes first: whatever else went wrong later may well follow from it. */
    bool placed = is_well_placed(worker, known, result);

    if (!placed || !judge_ending(worker, result)) {
        keep_evidence(worker, &result->failure, placed);
        keep_output(worker, result);
        return false;
    }
    if (!result->output)
        keep_output(worker, result);
    if (!worker->orders.foreign && worker->orders.kind != JOB_PROBE)
        keep_figures(worker, result);
    return true;
}

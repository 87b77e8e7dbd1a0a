#include "judge/collectors.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/progress.h"
#include "judge/verify.h"

/* Each step's shorter time counts, so that being interrupted once is not taken for a pause. */
static const pass_t PASSES[] = {PASS_TIMED, PASS_PAUSES, PASS_TIMED, PASS_PAUSES, PASS_TIMED};

static int longest_first(const void *a, const void *b)
{
    return (*(const uint32_t *)a < *(const uint32_t *)b) -
           (*(const uint32_t *)a > *(const uint32_t *)b);
}

/* The pauses are the steps in which it collected. If it never did, they are all of its steps. */
static void rank_pauses(const worker_t *worker, uint32_t *nanoseconds, trace_result_t *result)
{
    size_t count = 0;
    uint32_t longest = 0;

    for (size_t i = 0; i < worker->trace->op_count; i++) {
        longest = nanoseconds[i] > longest ? nanoseconds[i] : longest;
        if (worker->heap_sizes[i] || !result->collections)
            nanoseconds[count++] = nanoseconds[i];
    }
    qsort(nanoseconds, count, sizeof *nanoseconds, longest_first);

    size_t longer = count / 100;

    result->longest_pause = longest / 1e9;
    result->pause_99 = count ? nanoseconds[longer] / 1e9 : NAN;
}

static bool measure(const result_t *whole, trace_result_t *result)
{
    size_t steps = result->trace->op_count;
    uint32_t *nanoseconds = allocate(steps, sizeof *nanoseconds);
    worker_t worker;

    worker_open(&worker, &whole->build, whole->settings, result->trace);
    worker.job.prefault = result->heap_bytes;

    bool ran = worker_start(&worker);

    for (size_t k = 0; ran && k < COUNT(PASSES); k++) {
        if (!(ran = worker_pass(&worker, PASSES[k])) || !verify_pass(&worker, NULL, result))
            break;
        if (PASSES[k] == PASS_TIMED)
            result->seconds = fmin(result->seconds, (double)worker.status.nanoseconds / 1e9);
        for (size_t i = 0; PASSES[k] == PASS_PAUSES && i < steps; i++)
            if (!nanoseconds[i] || worker.addresses[i] < nanoseconds[i])
                nanoseconds[i] =
                    worker.addresses[i] < UINT32_MAX ? (uint32_t)worker.addresses[i] : UINT32_MAX;
    }
    if (ran && result->verdict == VERDICT_VALID)
        rank_pauses(&worker, nanoseconds, result);
    worker_close(&worker);
    free(nanoseconds);
    return ran;
}

bool judge_pauses(result_t *result)
{
    for (size_t i = 0; i < result->count; i++) {
        if (result->traces[i].verdict == VERDICT_VALID && !measure(result, &result->traces[i]))
            return false;
        progress_step("timing");
    }
    return true;
}

/* Times a collector: whole passes for its throughput, and single steps for its pauses. */
#include "gc/pauses.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "judge/pass.h"

static const pass_t PASSES[] = {PASS_TIMED, PASS_PAUSES, PASS_TIMED, PASS_PAUSES, PASS_TIMED};

static int longest_first(const void *a, const void *b)
{
    uint32_t first = ((const pause_t *)a)->nanoseconds, second = ((const pause_t *)b)->nanoseconds;

    if (first == second)
        return 0;
    return first > second ? -1 : 1;
}

/* Each step's shorter time counts, so that being interrupted once is not taken for a pause. */
static void keep_shorter(pause_t *pauses, const pause_t *logged, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pauses[i].nanoseconds == 0 || logged[i].nanoseconds < pauses[i].nanoseconds)
            pauses[i].nanoseconds = logged[i].nanoseconds;
        pauses[i].collected = logged[i].collected;
    }
}

/* The pauses are the steps in which it collected. If it never did, they are all of its steps. */
static void rank_pauses(pause_t *pauses, size_t steps, collector_figures_t *figures)
{
    size_t count = 0;
    uint64_t longest = 0;

    for (size_t i = 0; i < steps; i++) {
        longest = larger_of(longest, pauses[i].nanoseconds);
        if (pauses[i].collected || figures->collections == 0)
            pauses[count++] = pauses[i];
    }
    qsort(pauses, count, sizeof *pauses, longest_first);

    size_t longer = count / 100;

    figures->longest_pause = (double)longest / 1e9;
    figures->pause_99 = count ? pauses[longer].nanoseconds / 1e9 : NAN;
}

static bool measure(const result_t *whole, job_result_t *result)
{
    size_t steps = result->job.length;
    pause_t *pauses = allocate(steps, sizeof *pauses);
    plan_t plan = plan_for(whole, result);

    plan.extras.prefault = result->heap_bytes;

    worker_t worker = {.plan = plan};
    bool ran = true;

    for (size_t i = 0; i < COUNT(PASSES); i++) {
        ran = replay(&worker, PASSES[i]);
        if (!ran || !judge_pass(&worker, NULL, result))
            break;
        if (PASSES[i] == PASS_TIMED)
            result->seconds = fmin(result->seconds, (double)worker.status.nanoseconds / 1e9);
        else
            keep_shorter(pauses, worker.shared.pauses, steps);
    }
    if (ran && result->verdict == VERDICT_VALID)
        rank_pauses(pauses, steps, &result->collector);
    worker_close(&worker);
    release(pauses);
    return ran;
}

bool measure_pauses(result_t *result)
{
    for (size_t i = 0; i < result->count; i++) {
        if (result->jobs[i].verdict == VERDICT_VALID && !measure(result, &result->jobs[i]))
            return false;
        progress_step("timing");
    }
    return true;
}

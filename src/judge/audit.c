/* Judges passes in lockstep, and holds the timed ones to them. */
#include "judge/judge_private.h"

#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"

#define FAILED_IN_AUDIT                                                                            \
    "it passed the ordinary replays, and failed the audit (--audit), which moves it to a new "     \
    "process now and then. Only its heap, and its globals, go with it."

/* Keeps the addresses of a valid pass. */
static bool audit_pass(plan_t plan, pass_t pass, job_result_t *result)
{
    size_t bytes = plan.job.length * sizeof *result->audited;
    worker_t worker = {.plan = plan};

    budget_limit_later_pass(result, &worker.plan);

    bool ran = replay(&worker, pass);

    if (ran && judge_pass(&worker, NULL, result)) {
        if (!result->audited)
            result->audited = allocate(bytes, 1);
        memcpy(result->audited, worker.shared.addresses, bytes);
        result->audit_seconds = worker.cpu_seconds;
    } else if (ran) {
        result->failure.hint = text_copy(FAILED_IN_AUDIT);
    }
    worker_close(&worker);
    return ran;
}

static bool audit_job(void *context, size_t index)
{
    result_t *whole = context;
    job_result_t *result = &whole->jobs[index];
    plan_t plan = plan_for(whole, result);

    if (result->verdict != VERDICT_VALID)
        return true;
    plan.expected = result->placements;

    core_t core = core_claim();
    bool ran = audit_pass(plan, PASS_LOCKSTEP, result);

    core_release(&core);
    return ran;
}

bool audit(result_t *result, size_t threads)
{
    if (result->build.foreign || !result->build.worker || result->jobs[0].job.kind != JOB_TRACE)
        return true;
    return parallel_for(result->count, threads, audit_job, result);
}

/* What a free or a request for no bytes returns is nobody's concern. */
static bool placed_as_audited(const worker_t *timed, const job_result_t *result)
{
    for (size_t i = 0; i < result->job.length; i++)
        if (result->job.trace->ops[i].size && timed->shared.addresses[i] != result->audited[i])
            return false;
    return true;
}

/* An allocator that reads stale bytes may choose otherwise where payloads are not filled. */
bool audit_timed_pass(const worker_t *timed, job_result_t *result)
{
    if (!result->audited || result->unconfirmed || placed_as_audited(timed, result))
        return true;
    if (!audit_pass(timed->plan, PASS_UNFILLED, result))
        return false;
    result->unconfirmed = !placed_as_audited(timed, result);
    return true;
}

/* Under the work meter the budget is in work, so that it runs out at the same op on every run. */
#include "judge/budget.h"

#include <inttypes.h>
#include <math.h>

#include "config.h"

/* A unit can be slow, so under the meter the checks also stop at this many times their time. */
enum { BACKSTOP = 3 };

bool budget_allows(const budget_t *used, plan_t *plan)
{
    double share = (double)plan->machine->budget / 2;

    if (!plan->machine->budget)
        return true;
    if (plan->machine->meter == METER_TIME) {
        plan->cpu_allowed = share - used->cpu_seconds;
    } else {
        plan->cpu_allowed = BACKSTOP * share - used->cpu_seconds;
        plan->work_allowed = (uint64_t)fmax(1, (share - used->seconds) * LAB_WORK_PER_SECOND);
    }
    return used->seconds < share && plan->cpu_allowed > 0;
}

void budget_charge(budget_t *used, const worker_t *worker)
{
    const machine_t *machine = worker->plan.machine;

    used->cpu_seconds += worker->spent_seconds;
    if (machine->meter == METER_TIME)
        used->seconds += worker->spent_seconds;
    else if (worker->stopped == STOP_HUNG || worker->stopped == STOP_BLOCKED)
        used->seconds += (double)machine->call_ms / 1000; /* its count depends on the machine */
    else
        used->seconds += (double)worker->status.work / LAB_WORK_PER_SECOND;
}

/* Generous, since an audit's own steps take some microseconds for each op, and more when busy. */
void budget_limit_later_pass(const job_result_t *job, plan_t *plan)
{
    if (plan->machine->budget)
        plan->cpu_allowed = 1 + 2 * job->checking_seconds + 50e-6 * (double)job->job.length;
}

bool budget_fail(const machine_t *machine, job_result_t *job, size_t op)
{
    job_fail(job, VERDICT_TIMEOUT, op,
             "too slow: the %" PRIu64 " s for all the traces (--time-budget) ran out",
             machine->budget);
    job->failure.stopped = STOP_TOO_SLOW;
    return false;
}

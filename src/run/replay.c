/* Takes a worker through a pass: an ordinary one, a timed one, or one in lockstep. */
#include "run/replay.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "run/lockstep.h"

static void run_pass(worker_t *worker, pass_t pass)
{
    watchdog_t watchdog = worker_request(worker, pass);

    while (!worker_is_done(worker, &watchdog, WATCHDOG_TICK_MS))
        continue;
}

static bool replay_ordinary(worker_t *worker, pass_t pass)
{
    if (worker->passes > 1) {
        worker->shared.mailbox->status = (status_t){.phase = PHASE_DRIVER};
        worker->shared.mailbox->orders.work_limit = worker->orders.work_limit;
    } else {
        if (!worker_share(worker))
            return false;
        worker_show_input(worker);
        if (!worker_start(worker, NULL))
            return false;
    }
    run_pass(worker, pass);
    return worker_conclude(worker);
}

/*
 * A foreign allocator has no heap that we can fault in. So it is warmed on another trace, which
 * only allocates the blocks that this one has at its peak, newest first.
 */
static void show_warm_up(worker_t *worker)
{
    const trace_t *trace = worker->plan.job.trace;
    size_t length = (size_t)worker->orders.length, count = 0;
    size_t end = trace->peak_op < length ? trace->peak_op + 1 : length;
    bool *gone = allocate(end, sizeof *gone);

    for (size_t i = end; i-- > 0;) {
        if (trace->ops[i].block != NO_BLOCK)
            gone[trace->ops[i].block] = true;
        if (!gone[i] && trace->ops[i].size)
            worker->shared.ops[count++] = (op_t){trace->ops[i].size, NO_BLOCK, OP_MALLOC};
    }
    release(gone);
}

/* The kernel's count of a process's time is up to date only while that process is not running. */
static void suspend(pid_t process)
{
    siginfo_t event;

    kill(process, SIGSTOP);
    waitid(P_PID, (id_t)process, &event, WSTOPPED | WEXITED | WNOWAIT);
}

/*
 * The time is the kernel's, from before the worker can see the trace until after its addresses
 * have been taken from it. Whatever it does in between is paid for, and nothing else helps it.
 */
static bool replay_timed(worker_t *worker)
{
    size_t log_bytes = (size_t)worker->orders.length * sizeof *worker->own_log;

    if (!worker_share(worker))
        return false;
    if (worker->orders.foreign)
        show_warm_up(worker);
    if (!worker_start(worker, NULL))
        return false;
    run_pass(worker, PASS_WARM_UP);
    worker->pass = PASS_TIMED;
    if (!worker->answered)
        return worker_conclude(worker);
    worker->own_log = allocate(log_bytes, 1);

    double cpu_start = cpu_seconds_of(worker->process), wall_start = wall_seconds();

    worker_show_input(worker);
    run_pass(worker, PASS_TIMED);
    if (worker->answered)
        suspend(worker->process);
    worker->wall_seconds = wall_seconds() - wall_start;
    worker->cpu_seconds = cpu_seconds_of(worker->process) - cpu_start;
    worker->shared.addresses = memcpy(worker->own_log, worker->shared.addresses, log_bytes);
    return worker_conclude(worker);
}

bool replay(worker_t *worker, pass_t pass)
{
    bool in_lockstep = pass == PASS_LOCKSTEP || pass == PASS_UNFILLED;
    bool is_timed = pass == PASS_TIMED && worker->plan.job.kind == JOB_TRACE;

    assert(worker->passes == 0 || (worker->answered && !in_lockstep && !is_timed));
    worker->orders = orders_for(&worker->plan);
    worker->pass = pass;
    worker->passes++;
    if (in_lockstep)
        return replay_in_lockstep(worker, pass);
    if (is_timed)
        return replay_timed(worker);
    return replay_ordinary(worker, pass);
}

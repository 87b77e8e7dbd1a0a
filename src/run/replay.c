/* Takes a worker through a pass, and watches it. */
#include "run/run_private.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMLIB_CONTROL
#include "config.h"
#include "memlib.h"
#include "shared/crew.h"

/* ---- The watchdog ---- */

/* Follows a worker's progress through its mailbox, and its time through the kernel. */

#define TICK_SECONDS (WATCHDOG_TICK_MS / 1000.0)

/* Filling a payload of gigabytes takes seconds, and so can loading a long trace. */
enum { DRIVER_SECONDS = 60 };

/* A worker cannot stop itself. If another process stops it, we wait this long for it to go on. */
enum { SUSPENDED_SECONDS = 10 };

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double cpu_seconds_of(pid_t process)
{
    clockid_t clock;

    if (clock_getcpuclockid(process, &clock) != 0)
        return 0;
    return seconds_on(clock);
}

double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

/* The kernel's letter: T if stopped; S if it waits of its own accord, not for a core or a disk. */
static char state_of(pid_t process)
{
    OWN_ARENA; /* it is asked forty times a second */
    char *path = text_format("/proc/%d/stat", (int)process);
    char *line = file_read(path, BUFSIZ, NULL);
    const char *after_name = line ? strrchr(line, ')') : NULL;

    if (!after_name || !after_name[1])
        return '?';
    return after_name[2];
}

static watchdog_t watchdog_start(pid_t process, const volatile status_t *status, double pass_limit,
                                 double call_limit)
{
    watchdog_t watchdog = {
        .process = process, .status = status, .pass_limit = pass_limit, .call_limit = call_limit};

    if (clock_getcpuclockid(process, &watchdog.clock) != 0)
        watchdog.clock = CLOCK_MONOTONIC;
    watchdog.looked = wall_seconds();
    watchdog.pass_start = watchdog.call_start = seconds_on(watchdog.clock);
    return watchdog;
}

/* Seconds of this pass so far. */
static double watchdog_spent(const watchdog_t *watchdog)
{
    return fmax(0, seconds_on(watchdog->clock) + watchdog->asleep - watchdog->pass_start);
}

/* Call it at least once a tick. */
static stop_t watchdog_look(watchdog_t *watchdog)
{
    double now = wall_seconds();

    if (now - watchdog->looked < TICK_SECONDS)
        return STOP_NONE;

    /* One tick, however long it has been: the driver itself may have been suspended. */
    char state = state_of(watchdog->process);
    bool asleep = state == 'S';

    watchdog->suspended = state == 'T' ? watchdog->suspended + TICK_SECONDS : 0;
    if (watchdog->suspended >= SUSPENDED_SECONDS)
        return STOP_SUSPENDED;
    if (asleep)
        watchdog->asleep += TICK_SECONDS;
    watchdog->looked = now;

    double spent = seconds_on(watchdog->clock) + watchdog->asleep;

    if (watchdog->status->op != watchdog->op || watchdog->status->phase != watchdog->phase) {
        watchdog->op = watchdog->status->op;
        watchdog->phase = watchdog->status->phase;
        watchdog->call_start = spent;
    }

    double call_limit = watchdog->phase <= PHASE_DRIVER ? DRIVER_SECONDS : watchdog->call_limit;

    if (spent - watchdog->call_start >= call_limit)
        return asleep ? STOP_BLOCKED : STOP_HUNG;
    if (watchdog->pass_limit > 0 && spent - watchdog->pass_start >= watchdog->pass_limit)
        return STOP_TOO_SLOW;
    return STOP_NONE;
}

/* ---- Talking to a worker ---- */

/* The driver's end of the control socket and of the worker's output. */

/* How long a worker that is told to stop may take to record its stack. */
enum { LAST_WORDS_MS = 2000 };

enum { TRANSCRIPT_BYTES = 256 << 20 };

/* Where -s is not a limit on CPU time, this many times as much still is, if nobody is watching. */
enum { BACKSTOP = 10 };

/* Pages have room for twice the limit, for their gaps. They start at 0 unless there is a break. */
static void order_memory(orders_t *orders, const build_t *build)
{
    uint64_t limit = round_up(orders->heap_limit, MEM_GUARD_BYTES);

    orders->runs_once = !build->has_init;
    orders->region = (build->memory & MEMORY_REGION) != 0;
    orders->has_array = build->array != NULL;
    if (build->array) {
        orders->heap_limit = build->array_bytes;
        orders->extras.prefault = smaller_of(orders->extras.prefault, build->array_bytes);
    }
    if (!(build->memory & (MEMORY_MEM_MAP | MEMORY_MMAP)))
        return;
    if (build->memory & (MEMORY_MEM_SBRK | MEMORY_SBRK | MEMORY_REGION))
        orders->map_start = limit + MEM_GUARD_BYTES;
    orders->map_end = orders->map_start + 2 * limit;
}

static orders_t orders_for(const plan_t *plan)
{
    orders_t orders = {.kind = plan->job.kind,
                       .length = plan->length ? plan->length : plan->job.length,
                       .heap_limit = plan->job.heap_limit,
                       .lenient = plan->machine->bounds == BOUNDS_LENIENT,
                       .only_grows = plan->machine->only_grows,
                       .without_realloc = plan->build->without_realloc,
                       .poison = plan->machine->poison,
                       .foreign = plan->build->foreign && !plan->offsets,
                       .copying = plan->offsets != NULL,
                       .locked = plan_is_confined(plan) && seccomp_is_available(),
                       .steady = plan_is_steady(plan),
                       .extras = plan->extras};

    assert(orders.length > 0 && orders.length <= plan->job.length);
    if (!plan->offsets)
        order_memory(&orders, plan->build);
    if (plan->extras.prefault > MEM_SPARSE_LIMIT)
        orders.extras.prefault = 0;
    if (plan->job.kind == JOB_THREADS) {
        orders.cores = plan->job.crew->cores;
        orders.alignment = plan->machine->align;
        orders.crew_log_bytes = sizeof(crew_log_t);
    }
    if (plan->job.kind == JOB_PROBE)
        orders.probe = plan->job.probe;
    if (plan->machine->meter == METER_WORK)
        orders.work_limit = plan->machine->seconds * LAB_WORK_PER_SECOND;
    if (plan->work_allowed && (!orders.work_limit || plan->work_allowed < orders.work_limit))
        orders.work_limit = plan->work_allowed;
    return orders;
}

bool worker_share(worker_t *worker)
{
    shared_file_close(&worker->file);
    if (!shared_file_open(&worker->file, (size_t)shared_layout(&worker->orders).size))
        return false;
    worker->shared = shared_parts(worker->file.bytes, &worker->orders);
    worker->shared.mailbox->orders = worker->orders;
    return true;
}

/* Puts the job's ops or steps in it. */
static void worker_show_input(worker_t *worker)
{
    const job_t *job = &worker->plan.job;
    size_t length = (size_t)worker->orders.length;

    if (worker->shared.ops)
        shared_file_put(&worker->file, worker->shared.ops, job_ops(job)->ops,
                        length * sizeof(op_t));
    if (worker->shared.turns)
        memcpy(worker->shared.turns, job->crew->turns, length * sizeof(turn_t));
    if (worker->plan.offsets && worker->shared.addresses)
        memcpy(worker->shared.addresses, worker->plan.offsets, job->length * sizeof(uint64_t));
    if (worker->shared.steps)
        memcpy(worker->shared.steps, job->workload->steps, (size_t)input_bytes(&worker->orders));
}

/* valgrind does not know the system calls that confine a process. */
static bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");

    return preloaded && strstr(preloaded, "vgpreload");
}

bool worker_start(worker_t *worker, const shared_file_t *heap)
{
    int control[2], output[2];

    assert(!worker->connected);
    if (plan_is_confined(&worker->plan) && is_under_valgrind())
        return fail("valgrind cannot start a confined worker. To check an allocator with it, run "
                    "`mdriver debug --with valgrind -f TRACE`");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0)
        return fail_errno("cannot start a worker");
    if (pipe2(output, O_CLOEXEC) != 0) {
        fail_errno("cannot start a worker");
        close(control[0]);
        close(control[1]);
        return false;
    }
    worker->connected = true;
    worker->control = control[0];
    worker->output_pipe = output[0];
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    worker->process = launch_worker(&worker->plan, heap_span(&worker->orders), &worker->file,
                                    control[1], heap ? -1 : output[1], heap);
    close(control[1]);
    close(output[1]);
    return worker->process > 0;
}

/* Keeps only the end of what the allocator prints. */
static void drain_output(worker_t *worker)
{
    char chunk[1 << 16];
    ssize_t got = read(worker->output_pipe, chunk, sizeof chunk);

    if (got == 0) {
        close(worker->output_pipe);
        worker->output_pipe = -1;
    }
    if (got <= 0)
        return;

    size_t length = (size_t)got;

    for (size_t i = 0; i < length; i++)
        if (chunk[i] == '\0')
            chunk[i] = '?';
    if (worker->plan.transcript && worker->output_bytes < TRANSCRIPT_BYTES)
        fwrite(chunk, 1, length, worker->plan.transcript);
    worker->output_bytes += length;

    size_t held = strlen(worker->output);
    size_t added = (size_t)smaller_of(length, OUTPUT_KEPT);
    size_t kept = (size_t)smaller_of(held, OUTPUT_KEPT - added);

    memmove(worker->output, worker->output + held - kept, kept);
    memcpy(worker->output + kept, chunk + length - added, added);
    worker->output[kept + added] = '\0';
}

/* A deep pass or an audit is mostly our own checking, and a metered one is limited by its work. */
static double usual_seconds(const worker_t *worker)
{
    double seconds = (double)worker->plan.machine->seconds;

    if (worker->pass == PASS_DEEP && !plan_is_confined(&worker->plan))
        return 0;
    if (worker->pass == PASS_DEEP || worker->orders.carried_bytes || worker->orders.work_limit)
        return BACKSTOP * seconds;
    return seconds;
}

static double seconds_for_pass(const worker_t *worker)
{
    double usual = usual_seconds(worker), allowed = worker->plan.cpu_allowed;

    if (allowed > 0 && (usual == 0 || allowed < usual))
        return allowed;
    return usual;
}

bool worker_ran_out_of_budget(const worker_t *worker)
{
    if (worker->stopped != STOP_TOO_SLOW)
        return false;
    if (worker->status.end == END_OVERWORKED)
        return worker->orders.work_limit == worker->plan.work_allowed;
    return seconds_for_pass(worker) != usual_seconds(worker);
}

watchdog_t worker_request(worker_t *worker, pass_t pass)
{
    unsigned char request = (unsigned char)pass;

    assert(worker->connected);
    worker->pass = pass;
    worker->answered = false;

    watchdog_t watchdog =
        watchdog_start(worker->process, &worker->shared.mailbox->status, seconds_for_pass(worker),
                       (double)worker->plan.machine->call_ms / 1000);

    send(worker->control, &request, 1, MSG_NOSIGNAL); /* if it is dead, the wait will show that */
    return watchdog;
}

bool worker_is_done(worker_t *worker, watchdog_t *watchdog, int ms)
{
    struct pollfd events[] = {{.fd = worker->control, .events = POLLIN},
                              {.fd = worker->output_pipe, .events = POLLIN}};
    char answer;

    poll(events, 2, ms);
    if (worker->plan.cpu_allowed > 0)
        worker->spent_seconds = watchdog_spent(watchdog);
    if (events[0].revents) {
        worker->answered = read(worker->control, &answer, 1) == 1;
        return true;
    }
    if (events[1].revents)
        drain_output(worker);
    worker->stopped = watchdog_look(watchdog);
    if (!worker->stopped)
        return false;
    kill(worker->process, SIGNAL_TO_STOP);
    poll(events, 1, LAST_WORDS_MS);
    return true;
}

/* The allocator may have overwritten the mailbox, so whatever is used as an index is checked. */
static void copy_status(worker_t *worker)
{
    status_t *status = &worker->status;
    const orders_t *orders = &worker->orders;

    *status = worker->shared.mailbox->status;
    if (status->op >= orders->length)
        status->op = orders->length - 1;
    if (status->returned < status->op || status->returned > status->op + 1)
        status->returned = status->op;
    if (status->worst_op >= orders->length)
        status->worst_op = 0;
    if (status->damage.block >= orders->length)
        status->damage.block = 0;
    status->mapping_count = smaller_of(status->mapping_count, mapping_limit(orders));
    if (status->frame_count > MAX_FRAMES)
        status->frame_count = 0;
    status->complaint[sizeof status->complaint - 1] = '\0';
    if (status->end == END_UNKNOWN) /* it died with no chance to report, so assume the most */
        status->heap_peak = status->heap_size = orders->heap_limit;
    if (status->heap_peak > orders->heap_limit)
        status->heap_peak = orders->heap_limit;
}

/* The signals that a program brings on itself. */
static bool is_own_signal(int signal)
{
    return is_fault_signal(signal) || signal == SIGABRT || signal == SIGSYS;
}

/* The signal with which another process, or a limit that is not ours, ended the worker; or 0. */
static int signal_from_outside(const worker_t *worker)
{
    const status_t *status = &worker->status;

    if (worker->stopped == STOP_SUSPENDED)
        return SIGSTOP;
    if (worker->answered || worker->stopped)
        return 0;
    if (status->end == END_KILLED || status->end == END_STOPPED)
        return (int)status->code;
    if (WIFSIGNALED(worker->ending) && !is_own_signal(WTERMSIG(worker->ending)))
        return WTERMSIG(worker->ending);
    return 0;
}

/* Fails if the machine, and not the allocator, is why the pass ended. */
static bool machine_is_innocent(const worker_t *worker)
{
    const char *name = worker->plan.job.name, *library = worker->plan.build->library;
    int signal = signal_from_outside(worker);

    if (library && strstr(worker->output, "cannot be preloaded"))
        return fail("the system cannot preload %s", library);
    if (worker->status.end == END_SYSTEM) {
        errno = (int)worker->status.code;
        fail_errno("%s: the system would not give the worker a heap of %s", name,
                   text_size(worker->orders.heap_limit).text);
        return fail_naming_limit(errno);
    }
    if (signal)
        return fail("%s: the worker was ended from outside (%s)%s", name, strsignal(signal),
                    signal == SIGKILL ? "; is the machine out of memory?" : "");
    if (worker->status.phase != PHASE_LOADING || library)
        return true;
    fail("%s: the system could not load the worker: %.*s", name, (int)strcspn(worker->output, "\n"),
         worker->output);
    fail_naming_limit(ENOMEM);
    if (plan_is_confined(&worker->plan))
        fail_naming_sandbox();
    return false;
}

bool worker_conclude(worker_t *worker)
{
    if (!worker->answered) {
        worker->ending = process_stop(worker->process);
        worker->process = 0;
    }
    drain_output(worker);
    copy_status(worker);
    if (worker->status.end == END_OVERWORKED)
        worker->stopped = STOP_TOO_SLOW;
    return machine_is_innocent(worker);
}

bool worker_detach(worker_t *worker, strings_t *command)
{
    worker->orders = orders_for(&worker->plan);
    if (!worker_share(worker))
        return false;
    worker_show_input(worker);

    /* By name, since debuggers close the files that they would hand down. */
    char *name = name_of_open_file(worker->file.files[0]);

    if (fcntl(worker->file.files[0], F_SETFD, 0) != 0 || setenv(SHARED_VARIABLE, name, 1) != 0)
        return fail_errno("cannot hand the trace to a worker");
    strings_add(command, worker->plan.build->worker);
    return true;
}

size_t worker_failing_op(const worker_t *worker)
{
    if (worker->status.phase != PHASE_CALL && worker->status.returned == 0)
        return IN_INIT;
    return (size_t)worker->status.op;
}

void worker_disconnect(worker_t *worker)
{
    if (worker->process > 0)
        process_stop(worker->process);
    worker->process = 0;
    if (!worker->connected)
        return;
    close(worker->control);
    if (worker->output_pipe >= 0)
        close(worker->output_pipe);
    worker->connected = false;
}

void worker_close(worker_t *worker)
{
    worker_disconnect(worker);
    shared_file_close(&worker->file);
    release(worker->own_mappings);
    worker->own_mappings = NULL;
    release(worker->own_log);
    worker->own_log = NULL;
}

/* ---- A pass ---- */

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

    assert(worker->shared.ops);

    for (size_t i = end; i-- > 0;) {
        if (trace->ops[i].block != NO_BLOCK)
            gone[trace->ops[i].block] = true;
        if (!gone[i] && trace->ops[i].size)
            worker->shared.ops[count++] = (op_t){trace->ops[i].size, NO_BLOCK, .kind = OP_MALLOC};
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

    double cpu_start = cpu_seconds_of(worker->process);

    worker_show_input(worker);
    run_pass(worker, PASS_TIMED);
    if (worker->answered)
        suspend(worker->process);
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

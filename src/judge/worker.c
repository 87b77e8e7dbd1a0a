#include "judge/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "config.h"

/* How long a worker that is told to stop may take to record its stack. */
enum { LAST_WORDS_MS = 2000 };

enum { TRANSCRIPT_BYTES = 256 << 20 };

/* Address space for a confined worker's code, libraries and stack. */
enum { SPARE_BYTES = 256 << 20 };

/* Where -s is not a limit on CPU time, this many times as much still is, if nobody is watching. */
enum { BACKSTOP = 10 };

static bool is_confined(const worker_t *worker)
{
    return settings_confine(worker->settings) && !worker->build->foreign;
}

void worker_open(worker_t *worker, const build_t *build, const settings_t *settings,
                 const trace_t *trace)
{
    *worker = (worker_t){.build = build,
                         .settings = settings,
                         .trace = trace,
                         .job = {.op_count = trace->op_count,
                                 .heap_limit = heap_limit_for(settings, trace),
                                 .is_workload = trace->is_workload,
                                 .work_limit = settings->meter == METER_WORK
                                                   ? settings->seconds * LAB_WORK_PER_SECOND
                                                   : 0,
                                 .poison = settings->poison,
                                 .foreign = build->foreign},
                         .core = -1,
                         .shared_file = -1,
                         .control = -1,
                         .output_pipe = -1};
}

static bool share_trace(worker_t *worker)
{
    layout_t layout = shared_layout(&worker->job);
    size_t op_bytes = worker->trace->op_count * sizeof(op_t);
    char *shared;

    /* The seal keeps a worker from cutting the memory from under the judge. */
    worker->shared_file = memfd_create("trace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (worker->shared_file < 0 || ftruncate(worker->shared_file, (off_t)layout.size) != 0 ||
        fcntl(worker->shared_file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0 ||
        pwrite(worker->shared_file, worker->trace->ops, op_bytes, (off_t)layout.ops) !=
            (ssize_t)op_bytes ||
        (shared = mmap(NULL, (size_t)layout.size, PROT_READ | PROT_WRITE, MAP_SHARED,
                       worker->shared_file, 0)) == MAP_FAILED)
        return fail_errno("cannot share %s with a worker", worker->trace->path);
    worker->mailbox = (void *)shared;
    worker->mailbox->job = worker->job;
    worker->addresses = (void *)(shared + layout.addresses);
    worker->heap_sizes = (void *)(shared + layout.heap_sizes);
    worker->holes = (void *)(shared + layout.holes);
    worker->outlines = (void *)(shared + layout.outlines);
    return true;
}

static bool prepare_process(const void *context)
{
    const worker_t *worker = context;
    cpu_set_t cores;

    if (worker->core >= 0) {
        CPU_ZERO(&cores);
        CPU_SET((size_t)worker->core, &cores);
        sched_setaffinity(0, sizeof cores, &cores);
    }
    if (worker->settings->meter == METER_WORK)
        personality(ADDR_NO_RANDOMIZE); /* so that even a read of stale stack repeats */
    if (is_confined(worker)) {
        rlim_t bytes = worker->job.heap_limit + 2 * shared_layout(&worker->job).size + SPARE_BYTES;

        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}); /* a lower limit stays */
    }
    setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES});
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

static pid_t launch_worker(const worker_t *worker, int output, int control)
{
    SCOPED_STRINGS strings_t variables = {0}; /* none of ours: MALLOC_CHECK_ would slow libc */
    sandbox_t sandbox = {.ruleset = -1};
    pid_t process = -1;
    const char *library = worker->build->library;
    SCOPED char *folder = library ? path_folder(library) : NULL; /* it may have a space in it */

    if (library)
        strings_addf(&variables, "LD_PRELOAD=./%s", path_name(library));
    if (worker->settings->sanitize) {
        strings_add(&variables, "ASAN_OPTIONS=abort_on_error=1:print_legend=0");
        strings_add(&variables, "UBSAN_OPTIONS=abort_on_error=1");
    }
    if (!is_confined(worker) || sandbox_open(&sandbox, ROLE_WORKER, NULL)) {
        sandbox_grant(&sandbox, worker->build->worker, false);
        process = process_start(
            &(launch_t){.argv = (char *[]){worker->build->worker, NULL},
                        .folder = folder,
                        .variables = &variables,
                        .bare = true,
                        .files = {-1, output, output, [SHARED_FILE] = worker->shared_file, control},
                        .file_count = CONTROL_FILE + 1,
                        .prepare = prepare_process,
                        .context = worker,
                        .sandbox = is_confined(worker) ? &sandbox : NULL});
    }
    sandbox_close(&sandbox);
    return process;
}

bool worker_start(worker_t *worker)
{
    int control[2], output[2];

    if (!share_trace(worker))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0)
        return fail_errno("cannot start a worker");
    worker->control = control[0];
    if (pipe2(output, O_CLOEXEC) != 0) {
        close(control[1]);
        return fail_errno("cannot start a worker");
    }
    worker->output_pipe = output[0];
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    worker->process = launch_worker(worker, output[1], control[1]);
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

    for (ssize_t i = 0; worker->transcript && worker->output_bytes < TRANSCRIPT_BYTES && i < got;
         i++)
        putc(chunk[i] ? chunk[i] : '?', worker->transcript);

    size_t added = got < OUTPUT_KEPT ? (size_t)got : OUTPUT_KEPT, held = strlen(worker->output);
    size_t kept = held + added > OUTPUT_KEPT ? OUTPUT_KEPT - added : held;

    memmove(worker->output, worker->output + held - kept, kept);
    for (const char *byte = chunk + (size_t)got - added; byte < chunk + got; byte++)
        worker->output[kept++] = (char)(*byte ? *byte : '?');
    worker->output[kept] = '\0';
    worker->output_bytes += (uint64_t)got;
}

/* A deep pass is mostly our own checking, and a metered one is limited by its work. */
static double seconds_for_pass(const worker_t *worker)
{
    double seconds = (double)worker->settings->seconds;

    if (worker->pass == PASS_DEEP)
        return is_confined(worker) ? BACKSTOP * seconds : 0;
    return worker->job.work_limit ? BACKSTOP * seconds : seconds;
}

static void await_answer(worker_t *worker)
{
    watchdog_t watchdog =
        watchdog_start(worker->process, &worker->mailbox->status, seconds_for_pass(worker),
                       (double)worker->settings->call_ms / 1000);
    char answer;

    while (!worker->stopped) {
        struct pollfd events[] = {{.fd = worker->control, .events = POLLIN},
                                  {.fd = worker->output_pipe, .events = POLLIN}};

        poll(events, 2, WATCHDOG_TICK_MS);
        if (events[0].revents) {
            worker->answered = read(worker->control, &answer, 1) == 1;
            return;
        }
        if (events[1].revents)
            drain_output(worker);
        worker->stopped = watchdog_look(&watchdog);
    }
    kill(worker->process, SIGNAL_TO_STOP);
    poll(&(struct pollfd){.fd = worker->control, .events = POLLIN}, 1, LAST_WORDS_MS);
}

static void copy_status(worker_t *worker)
{
    status_t *status = &worker->status;
    uint64_t count = worker->trace->op_count;

    *status = worker->mailbox->status;
    if (status->op >= count)
        status->op = count - 1;
    if (status->returned < status->op || status->returned > status->op + 1)
        status->returned = status->op;
    if (status->block >= count)
        status->block = 0;
    if (status->frame_count > MAX_FRAMES)
        status->frame_count = 0;
    status->complaint[sizeof status->complaint - 1] = '\0';
    if (status->end == END_UNKNOWN) /* it died with no chance to report, so assume the most */
        status->heap_peak = status->heap_size = worker->job.heap_limit;
    if (status->heap_peak > worker->job.heap_limit)
        status->heap_peak = worker->job.heap_limit;
}

/* The signals that a program brings on itself. */
static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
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
    if (WIFSIGNALED(worker->ending) && !is_fault(WTERMSIG(worker->ending)))
        return WTERMSIG(worker->ending);
    return 0;
}

/* Fails if the machine, and not the allocator, is why the pass ended. */
static bool machine_is_innocent(const worker_t *worker)
{
    const char *trace = worker->trace->name;
    int signal = signal_from_outside(worker);

    if (worker->build->library && strstr(worker->output, "cannot be preloaded"))
        return fail("the system cannot preload %s", worker->build->library);
    errno = (int)worker->status.code;
    if (worker->status.end == END_SYSTEM)
        return fail_errno("%s: the system would not give the worker a heap of %s", trace,
                          text_size(worker->job.heap_limit).text);
    if (signal)
        return fail("%s: the worker was ended from outside (%s)%s", trace, strsignal(signal),
                    signal == SIGKILL ? "; is the machine out of memory?" : "");
    if (worker->status.phase == PHASE_LOADING && !worker->build->library)
        return fail("%s: the system could not load the worker: %.300s", trace, worker->output);
    return true;
}

bool worker_pass(worker_t *worker, pass_t pass)
{
    if (worker->passes)
        worker->mailbox->status = (status_t){.phase = PHASE_DRIVER};
    worker->pass = pass;
    worker->passes++;
    worker->answered = false;
    if (send(worker->control, &(unsigned char){(unsigned char)pass}, 1, MSG_NOSIGNAL) == 1)
        await_answer(worker);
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
    /* By name, since debuggers close the files that they would hand down. */
    if (!share_trace(worker) || fcntl(worker->shared_file, F_SETFD, 0) != 0)
        return false;

    SCOPED char *path = text_format("/proc/%d/fd/%d", (int)getpid(), worker->shared_file);

    strings_add(command, worker->build->worker);
    return setenv(SHARED_VARIABLE, path, 1) == 0 || fail_errno("cannot set " SHARED_VARIABLE);
}

size_t worker_failing_op(const worker_t *worker)
{
    bool started = worker->status.phase == PHASE_CALL || worker->status.returned > 0;

    return started ? (size_t)worker->status.op : IN_INIT;
}

void worker_close(worker_t *worker)
{
    const int files[] = {worker->shared_file, worker->control, worker->output_pipe};

    if (worker->process > 0)
        process_stop(worker->process);
    if (worker->mailbox)
        munmap(worker->mailbox, (size_t)shared_layout(&worker->job).size);
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++)
        if (files[i] >= 0)
            close(files[i]);
}

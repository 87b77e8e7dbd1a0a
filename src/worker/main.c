/* Starts a worker, confines it, and runs the passes that the judge asks for. */
#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* ---- Locking down ---- */

/* A second seccomp filter, on top of that of src/base/sandbox.c, which explains the instructions.
 */

#if defined(__x86_64__)
#define ARCHITECTURE 0xc000003eU
#elif defined(__i386__)
#define ARCHITECTURE 0x40000003U
#else
#define ARCHITECTURE 0xc00000b7U
#endif

enum { LOAD = 0x20, IF_EQUAL = 0x15, RETURN = 0x06, NUMBER_AT = 0, ARCHITECTURE_AT = 4 };
enum { ALLOW = 0x7fff0000, DENY = 0x50000 | EPERM };
enum { SET_MODE_FILTER = 1, MODE_FILTER = 2, KEEP_SPECULATION = 4 };

/* clang-format off */
#define DENY_CALL(number) {IF_EQUAL, 0, 1, number}, {RETURN, 0, 0, DENY}

static const struct {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
} FILTER[] = {
    {LOAD, 0, 0, ARCHITECTURE_AT}, {IF_EQUAL, 1, 0, ARCHITECTURE}, {RETURN, 0, 0, DENY},
    {LOAD, 0, 0, NUMBER_AT},
#ifdef SYS_open
    DENY_CALL(SYS_open),
#endif
    DENY_CALL(SYS_openat), DENY_CALL(SYS_execve), DENY_CALL(SYS_prctl), DENY_CALL(SYS_seccomp),
    {RETURN, 0, 0, ALLOW},
};
/* clang-format on */

/* Gives up the system calls that only loading needed. After this, it can open no file. */
static bool lock_down(void)
{
    struct {
        unsigned short length;
        const void *code;
    } program = {sizeof FILTER / sizeof FILTER[0], FILTER};

    return syscall(SYS_seccomp, SET_MODE_FILTER, KEEP_SPECULATION, &program) == 0 ||
           prctl(PR_SET_SECCOMP, MODE_FILTER, &program, 0, 0) == 0;
}

/* ---- Serving the judge ---- */

/* A foreign allocator has no heap that we can reset, so it gets the last pass's blocks back. */
static void free_leftovers(void)
{
    for (size_t i = 0; i < orders.length; i++)
        if (shared.ops[i].block != NO_BLOCK)
            shared.addresses[shared.ops[i].block] = 0;
    for (uint32_t i = 0; i < orders.length; i++)
        if (shared.addresses[i])
            mm_free(payload_of(i));
}

static void start_allocator(void)
{
    pause_if_at(STOP_AT_INIT);
    accesses_start_pass();
    status->phase = PHASE_INIT;
    if (!allocator_init())
        end_pass(END_INIT_FAILED);
    status->phase = PHASE_DRIVER;
    accesses_end_call(0);
}

static void run_trace(pass_t pass)
{
    if (pass == PASS_WARM_UP) {
        warm_up();
        return;
    }
    if (orders.resumes)
        lockstep_resume();
    else
        start_allocator();
    if (orders.copying)
        copying_pass();
    else if (pass == PASS_TIMED)
        timed_pass();
    else if (pass == PASS_LOCKSTEP || pass == PASS_UNFILLED)
        lockstep_pass(pass);
    else
        checked_pass(pass);
}

static void run_pass(pass_t pass)
{
    static bool is_warm;

    status->phase = PHASE_DRIVER;
    orders.work_limit = shared.mailbox->orders.work_limit; /* a budget lowers it for each pass */
    if (!is_warm) {
        if (orders.foreign && pass_number > 0)
            free_leftovers();
        pass_number++;
        meter_start(pass);
        watch_start();
        heap_start(pass);
    }
    is_warm = pass == PASS_WARM_UP;
    if (orders.kind == JOB_TRACE) {
        run_trace(pass);
    } else if (orders.kind == JOB_THREADS) {
        start_allocator();
        threads_pass(pass);
    } else if (orders.kind == JOB_PROBE) {
        start_allocator();
        run_probe((probe_t)orders.probe);
    } else {
        uint64_t start = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);

        run_workload(pass);
        status->nanoseconds = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    finish_pass();
}

/*
 * The judge passes the shared file open, and a debugger names it. This comes before any constructor
 * of the allocator's, so that the judge can tell a worker that the machine could not load, and so
 * that none of the allocator's code can open a file.
 */
__attribute__((constructor(101))) static void attach(void)
{
    const char *path = getenv(SHARED_VARIABLE);

    if (!state_attach(path ? open(path, O_RDWR) : SHARED_FILE)) {
        perror("cannot map the trace");
        _exit(2);
    }
    if (orders.locked && !lock_down()) {
        perror("cannot add a seccomp filter");
        _exit(2);
    }
    meter_attach();
    cores_attach();
    status->phase = PHASE_CONSTRUCTORS;
}

/* Under a debugger there is no judge, and the orders say what to run. */
static void run_solo(void)
{
    uint32_t passes = orders.runs_once ? 1 : orders.extras.solo_passes;

    for (uint32_t i = 0; i < passes; i++) {
        *status = (status_t){0};
        run_pass((pass_t)orders.extras.solo_pass);
        if (is_failing_pass() && orders.kind == JOB_TRACE) {
            fprintf(stderr, "worker: ended after op %u, where the driver found the failure\n",
                    (unsigned)pass_length());
            exit(1);
        }
    }
}

static _Noreturn void serve_judge(void)
{
    unsigned char pass;

    catch_crashes(end_pass);
    while (read(CONTROL_FILE, &pass, 1) == 1) {
        status->stack_start = (uintptr_t)__builtin_frame_address(0);
        status->end = END_UNKNOWN;
        run_pass((pass_t)pass);
        if (write(CONTROL_FILE, &pass, 1) != 1)
            break;
    }
    _exit(0);
}

/*
 * Goes on with a stack at a fixed address, since a container may not let the driver turn address
 * randomization off. musl has no makecontext.
 */
static void move_stack(void (*go_on)(void))
{
#ifdef __GLIBC__
    enum { HEADROOM = 4096 }; /* the work meter reads a little way above the allocator's frames */
    void *wanted = (void *)(uintptr_t)(sizeof(void *) == 8 ? 0x700000000 : 0x30000000);
    void *stack = mmap(wanted, STACK_BYTES + HEADROOM, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    static ucontext_t context;

    if (stack == wanted && getcontext(&context) == 0) {
        context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
        makecontext(&context, go_on, 0);
        setcontext(&context);
    }
#endif
    go_on();
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0); /* the last line before a crash is the one that matters */
    if (orders.extras.solo_passes)
        run_solo();
    else if (orders.steady)
        move_stack(serve_judge);
    else
        serve_judge();
    return 0;
}

/*
 * A worker: the only code of the driver's that shares a process with an allocator. It runs the
 * passes that the judge asks for.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "checked.h"
#include "crash.h"
#include "dialect.h"
#include "ending.h"
#include "gc/workload.h"
#include "meter.h"
#include "probes.h"
#include "timed.h"
#include "watch.h"

static uint64_t cpu_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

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

static void on_reset(void)
{
    if (status->phase != PHASE_INIT)
        end_pass(END_HEAP_RESET);
}

/* A timed pass has its heap faulted in first: page faults would be most of the time measured. */
static void start_heap(pass_t pass)
{
    mem_start(&(mem_setup_t){.limit = (size_t)orders.heap_limit,
                             .prefault = (size_t)orders.extras.prefault,
                             .guarded = pass != PASS_TIMED && pass != PASS_PAUSES,
                             .poisoned = orders.poison,
                             .on_reset = on_reset});
    status->heap_start = (uintptr_t)mem_heap_lo();
    if (mem_report(0)->system_error)
        end_pass(END_SYSTEM);
}

static void start_allocator(void)
{
    pause_if_at(STOP_AT_INIT);
    status->phase = PHASE_INIT;
    if (!allocator_init())
        end_pass(END_INIT_FAILED);
    status->phase = PHASE_DRIVER;
}

static void run_pass(pass_t pass)
{
    status->phase = PHASE_DRIVER;
    if (orders.foreign && pass_number > 0)
        free_leftovers();
    pass_number++;
    work_done = 0;
    watch_start();
    start_heap(pass);

    uint64_t start = cpu_nanoseconds();

    if (orders.kind == JOB_WORKLOAD) {
        run_workload(pass);
    } else {
        start_allocator();
        if (orders.kind == JOB_PROBE)
            run_probe((probe_t)orders.probe);
        else if (pass == PASS_TIMED)
            timed_pass((uint32_t)start);
        else
            checked_pass(pass);
    }
    status->nanoseconds = cpu_nanoseconds() - start;
    finish_pass();
}

/*
 * The judge passes the shared file open, and a debugger names it. This comes before any constructor
 * of the allocator's, so that the judge can tell a worker that the machine could not load.
 */
__attribute__((constructor(101))) static void attach(void)
{
    const char *path = getenv(SHARED_VARIABLE);

    if (!state_attach(path ? open(path, O_RDWR) : SHARED_FILE)) {
        perror("cannot map the trace");
        _exit(2);
    }
    status->phase = PHASE_CONSTRUCTORS;
}

/* Under a debugger there is no judge, and the orders say what to run. */
static void run_solo(void)
{
    for (uint32_t i = 0; i < orders.extras.solo_passes; i++) {
        *status = (status_t){0};
        run_pass((pass_t)orders.extras.solo_pass);
    }
}

int main(void)
{
    unsigned char pass;

    setvbuf(stdout, NULL, _IONBF, 0); /* the last line before a crash is the one that matters */
    if (orders.extras.solo_passes) {
        run_solo();
        return 0;
    }
    catch_crashes(end_pass);
    while (read(CONTROL_FILE, &pass, 1) == 1) {
        status->stack_start = (uintptr_t)__builtin_frame_address(0);
        run_pass((pass_t)pass);
        if (write(CONTROL_FILE, &pass, 1) != 1)
            break;
    }
    _exit(0);
}

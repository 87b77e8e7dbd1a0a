/* Follows a worker's progress through its mailbox, and its time through the kernel. */
#include "run/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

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

/* The kernel's letter: S if it waits of its own accord, and not for a core or a disk; T if stopped.
 */
static char state_of(pid_t process)
{
    char *path = text_format("/proc/%d/stat", (int)process);
    char *line = file_read(path, BUFSIZ, NULL);
    const char *after_name = line ? strrchr(line, ')') : NULL;

    if (!after_name || !after_name[1])
        return '?';
    return after_name[2];
}

watchdog_t watchdog_start(pid_t process, const volatile status_t *status, double pass_limit,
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

double watchdog_spent(const watchdog_t *watchdog)
{
    return fmax(0, seconds_on(watchdog->clock) + watchdog->asleep - watchdog->pass_start);
}

stop_t watchdog_look(watchdog_t *watchdog)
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
    watchdog->asleep += asleep ? TICK_SECONDS : 0;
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

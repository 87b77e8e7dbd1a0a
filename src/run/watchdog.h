/* Decides when a worker has had enough time. It counts CPU time, so a busy machine fails nobody. */
#ifndef RUN_WATCHDOG_H
#define RUN_WATCHDOG_H

#include <sys/types.h>
#include <time.h>

#include "run/protocol.h"

enum { WATCHDOG_TICK_MS = 25 };

typedef enum {
    STOP_NONE,      /* it answered or died by itself */
    STOP_HUNG,      /* one call used up its time */
    STOP_BLOCKED,   /* one call waited for as long, using none */
    STOP_SUSPENDED, /* another process stopped it, and left it so */
    STOP_TOO_SLOW   /* the whole pass used up its time */
} stop_t;

typedef struct {
    pid_t process;
    clockid_t clock;
    const volatile status_t *status;
    double pass_limit; /* seconds; 0 for none */
    double call_limit;
    double looked;    /* when, by the wall clock */
    double asleep;    /* seconds for which it has been found waiting */
    double suspended; /* seconds for which it has been found stopped, without a break */
    double pass_start, call_start; /* CPU time plus `asleep` */
    uint64_t op;                   /* as last seen */
    uint32_t phase;
} watchdog_t;

watchdog_t watchdog_start(pid_t process, const volatile status_t *status, double pass_limit,
                          double call_limit);

/* Call it at least once a tick. */
stop_t watchdog_look(watchdog_t *watchdog);

/* Seconds of this pass so far. */
double watchdog_spent(const watchdog_t *watchdog);

/* The kernel's clocks. */
double cpu_seconds_of(pid_t process);
double wall_seconds(void);

#endif

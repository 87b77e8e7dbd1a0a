/* What only the files of this folder share. */
#ifndef RUN_PRIVATE_H
#define RUN_PRIVATE_H

#include "run/run.h"

/* ---- launch.c ---- */

/* libc and its peers are not students' code, and need more of the system than those may have. */
static inline bool plan_is_confined(const plan_t *plan)
{
    return plan->machine->confined && !plan->build->foreign;
}

/* Whether two runs must agree to the last bit. */
static inline bool plan_is_steady(const plan_t *plan)
{
    return (plan->machine->audited || plan->machine->meter == METER_WORK) &&
           !plan->machine->sanitize;
}

/* As shared_file_open, in as many pieces as the limit on a file's size calls for: usually one. */
bool shared_file_open_in_pieces(shared_file_t *shared, size_t size);

void shared_file_unmap(shared_file_t *shared); /* frees its address space, and keeps its contents */

typedef struct {
    uint64_t start, end;
} stretch_t;

/* The first stretch at or after `offset` that has been touched. It is empty if there is none. */
stretch_t shared_file_next_touched(const shared_file_t *shared, uint64_t offset);

/* Copies what has been touched of a stretch, to the same place. `from` need not be mapped. */
bool shared_file_copy(shared_file_t *to, const shared_file_t *from, stretch_t stretch);

/* As memcpy to a place in a file of one piece, but without a fault for each page. */
void shared_file_put(shared_file_t *shared, void *place, const void *bytes, size_t size);

/* A new string: a name by which other processes can open one of the driver's open files. */
char *name_of_open_file(int file);

/* Starts a worker, confined as the plan says. `heap` may be NULL. Returns -1 after fail(). */
pid_t launch_worker(const plan_t *plan, uint64_t heap_span, const shared_file_t *shared,
                    int control, int output, const shared_file_t *heap);

/* ---- replay.c ---- */

enum { WATCHDOG_TICK_MS = 25 };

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

double cpu_seconds_of(pid_t process);

bool worker_share(worker_t *worker); /* makes the shared file, from worker->orders */

/* `heap` is for a worker in lockstep, whose output is then dropped; otherwise it is NULL. */
bool worker_start(worker_t *worker, const shared_file_t *heap);

/* Asks for a pass, and returns a watchdog that holds the worker to the limits for it. */
watchdog_t worker_request(worker_t *worker, pass_t pass);

/* Waits for up to `ms`. Returns whether the worker has answered, has died, or has been stopped. */
bool worker_is_done(worker_t *worker, watchdog_t *watchdog, int ms);

/* Takes a copy of the status. If the worker did not answer, it is ended first. */
bool worker_conclude(worker_t *worker);

/* ---- lockstep.c ---- */

/* Leaves the worker with a status and logs like those of any pass, but of the driver's making. */
bool replay_in_lockstep(worker_t *worker, pass_t pass);

#endif

/* A worker process, seen from outside: starting it, waiting for it, and seeing how it ended. */
#ifndef RUN_WORKER_H
#define RUN_WORKER_H

#include <sys/types.h>

#include "run/plan.h"
#include "run/shared_file.h"
#include "run/watchdog.h"

enum { OUTPUT_KEPT = 2048 };

/* For a failure that is in no op. */
#define BEFORE_JOB SIZE_MAX
#define IN_INIT (SIZE_MAX - 1)

typedef struct {
    plan_t plan;

    /* After a pass. */
    orders_t orders;
    shared_t shared; /* the logs */
    status_t status; /* a copy, with its op numbers brought into range */
    pass_t pass;
    unsigned passes;
    stop_t stopped;
    double spent_seconds;         /* as the watchdog counts them, if there is a budget */
    bool answered;                /* if not, the process is gone, and ... */
    int ending;                   /* ... this is its status from waitpid */
    char output[OUTPUT_KEPT + 1]; /* the end of what it printed */
    uint64_t output_bytes;

    /* After a timed pass or one in lockstep: what the kernel counted. */
    double cpu_seconds, wall_seconds;

    /* Private. */
    uint64_t *own_log;       /* if not NULL, the logs point here, out of the worker's reach */
    mapping_t *own_mappings; /* likewise */
    shared_file_t file;
    bool connected;
    int control, output_pipe;
    pid_t process;
} worker_t;

/* ---- The steps of replay(). Those that return false have failed for a fault of the machine. ----
 */

orders_t orders_for(const plan_t *plan);
bool worker_share(worker_t *worker);      /* makes the shared file, from worker->orders */
void worker_show_input(worker_t *worker); /* puts the job's ops or steps in it */

/* `heap` is for a worker in lockstep, whose output is then dropped; otherwise it is NULL. */
bool worker_start(worker_t *worker, const shared_file_t *heap);

/* Asks for a pass, and returns a watchdog that holds the worker to the limits for it. */
watchdog_t worker_request(worker_t *worker, pass_t pass);

/* Waits for up to `ms`. Returns whether the worker has answered, has died, or has been stopped. */
bool worker_is_done(worker_t *worker, watchdog_t *watchdog, int ms);

/* Takes a copy of the status. If the worker did not answer, it is ended first. */
bool worker_conclude(worker_t *worker);

/* Ends the process, and leaves the logs. */
void worker_disconnect(worker_t *worker);

/* ---- For everyone ---- */

/*
 * In place of replay: adds to `command` the words that run the job with no judge. They work for as
 * long as this process, or what it becomes, is alive.
 */
bool worker_detach(worker_t *worker, strings_t *command);

bool worker_ran_out_of_budget(const worker_t *worker);
size_t worker_failing_op(const worker_t *worker); /* or IN_INIT */
void worker_close(worker_t *worker);

#endif

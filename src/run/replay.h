/*
 * A worker process, seen from outside. Everything that runs an allocator does it like this:
 *
 *     worker_t worker = {.plan = {.build = build, .machine = machine, .job = job}};
 *
 *     if (replay(&worker, PASS_CHECKED))
 *         ... look at worker.status and worker.shared ...
 *     worker_close(&worker);
 */
#ifndef RUN_REPLAY_H
#define RUN_REPLAY_H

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
    bool answered;                /* if not, the process is gone, and ... */
    int ending;                   /* ... this is its status from waitpid */
    char output[OUTPUT_KEPT + 1]; /* the end of what it printed */
    uint64_t output_bytes;

    /* Private. */
    shared_file_t file;
    bool connected;
    int control, output_pipe;
    pid_t process;
} worker_t;

/*
 * Replays the plan's job once. The first call starts the process, and later ones use it again, for
 * as long as it has answered. Fails only for a fault of the machine.
 */
bool replay(worker_t *worker, pass_t pass);

/*
 * In place of replay: adds to `command` the words that run the job with no judge. They work for as
 * long as this process, or what it becomes, is alive.
 */
bool worker_detach(worker_t *worker, strings_t *command);

size_t worker_failing_op(const worker_t *worker); /* or IN_INIT */
void worker_close(worker_t *worker);

#endif

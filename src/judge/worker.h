/* A worker process, seen from outside: start it on a trace, ask for passes, and watch over it. */
#ifndef JUDGE_WORKER_H
#define JUDGE_WORKER_H

#include <sys/types.h>

#include "judge/result.h"

enum { OUTPUT_KEPT = 2048 };

typedef struct {
    const build_t *build;
    const settings_t *settings;
    const trace_t *trace;
    job_t job;        /* worker_open fills it; change it before worker_start */
    int core;         /* the one to run on, or -1 for any */
    FILE *transcript; /* gets what it prints, up to a limit; may be NULL */

    /* After a pass. */
    pass_t pass;
    unsigned passes;
    status_t status; /* a copy, with its op numbers brought into range */
    const uint64_t *addresses, *heap_sizes;
    const hole_t *holes;
    const outline_t *outlines;
    stop_t stopped;
    bool answered; /* if not, the process is gone, and ... */
    int ending;    /* ... this is its status from waitpid */
    char output[OUTPUT_KEPT + 1];
    uint64_t output_bytes;

    /* Private. */
    pid_t process;
    int shared_file, control, output_pipe;
    mailbox_t *mailbox;
} worker_t;

/* These fail only for faults of the machine. After worker_open, always call worker_close. */
void worker_open(worker_t *worker, const build_t *build, const settings_t *settings,
                 const trace_t *trace);
bool worker_start(worker_t *worker);
bool worker_pass(worker_t *worker, pass_t pass);
void worker_close(worker_t *worker);

/*
 * In place of worker_start: adds to `command` the words that run the job with no judge. They work
 * for as long as this process, or what it becomes, is alive.
 */
bool worker_detach(worker_t *worker, strings_t *command);

size_t worker_failing_op(const worker_t *worker); /* or IN_INIT */

#endif

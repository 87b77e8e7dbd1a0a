/*
 * Starts a worker, takes it through a job, and sees how that ended. It passes no verdict, which is
 * for src/judge. Everything that runs an allocator does it like this:
 *
 *     worker_t worker = {.plan = {.build = build, .machine = machine, .job = job}};
 *
 *     if (replay(&worker, PASS_CHECKED))
 *         ... look at worker.status and worker.shared ...
 *     worker_close(&worker);
 *
 *     launch.c     jobs; and what a process is started with: shared memory, a core, its limits
 *     replay.c     one pass: asking for it, the watchdog, and whose fault its end was
 *     lockstep.c   the audit's pass, in batches of ops, which trusts nothing in the worker
 */
#ifndef RUN_H
#define RUN_H

#include <sched.h>

#include "compile/compile.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- launch.c ---- */

/* What a trace is to an allocator, this is to a collector. */
typedef struct {
    const char *name;
    step_t *steps;
    size_t step_count;
    uint64_t peak_live_bytes;
} workload_t;

/* What a worker can be asked to replay: a trace, a probe, a collector's workload or a crew's. */
typedef struct {
    job_kind_t kind;
    const char *name;
    size_t length; /* its ops or steps; a probe is one op */
    uint64_t heap_limit;
    union {
        const trace_t *trace;
        probe_t probe;
        const workload_t *workload;
        const crew_t *crew;
    };
    bool seeks_harm; /* a crew's is run again and again, with its threads held up */
} job_t;

typedef struct {
    job_t *items;
    size_t count;
} jobs_t;

job_t job_of_trace(const trace_t *trace, uint64_t heap_limit);
job_t job_of_probe(probe_t probe, uint64_t heap_limit);
job_t job_of_workload(const workload_t *workload, uint64_t heap_limit);

job_t job_of_crew(const crew_t *crew, uint64_t heap_limit);

const trace_t *job_ops(const job_t *job); /* of a trace or a crew; otherwise NULL */

/* The most bytes that it has live at once, where that is known; otherwise 0. */
uint64_t job_peak_bytes(const job_t *job);
bool job_is_giant(const job_t *job); /* it needs a sparse heap */

/* All that decides how a job is replayed. */
typedef struct {
    const build_t *build;
    const machine_t *machine;
    job_t job;
    size_t length;         /* if not 0, only this many of the job's ops are replayed */
    double cpu_allowed;    /* seconds for a pass, by what is left of --time-budget; or 0 */
    uint64_t work_allowed; /* likewise */
    extras_t extras;
    const uint64_t *offsets; /* if not NULL, a timed pass only moves blocks to these */
    FILE *transcript;        /* gets what the allocator prints, up to a limit; may be NULL */

    /* If not NULL, PASS_LOCKSTEP goes in batches, as long as blocks are put at these offsets. */
    const uint64_t *expected;
} plan_t;

enum { MOST_PIECES = 16 };

/* A file in memory, which the driver maps and hands to another process. */
typedef struct {
    char *bytes; /* NULL unless it is mapped */
    size_t size;
    int files[MOST_PIECES]; /* its pieces, which are mapped end to end */
    size_t count;           /* of those; 0 until it is open */
    size_t piece_size;      /* the last may be smaller */
} shared_file_t;

/* It starts as zeros, and pages that are not used cost nothing. It is one piece. */
bool shared_file_open(shared_file_t *shared, size_t size);

void shared_file_close(shared_file_t *shared);

/*
 * Keeps this thread, and the workers that it starts, on one core. Taking turns is then quick, and
 * two timings meet the same caches.
 */
typedef struct {
    int number; /* or -1, if the system would not allow it */
    cpu_set_t allowed;
} core_t;

core_t core_claim(void); /* the one that the fewest other threads have claimed */
void core_release(const core_t *core);

/* Two timings on one core would empty each other's caches, so each waits for its turn. */
void core_lock(const core_t *core);
void core_unlock(const core_t *core);

/*
 * Runs a program to its end, with one of src/preload's libraries in it. `ending` gets its exit
 * status, or 128 and its signal, as in a shell.
 */
bool launch_program(const strings_t *program, const char *library, const shared_file_t *shared,
                    int *ending);

/* ---- replay.c ---- */

/* Why the watchdog stopped a worker. It counts CPU time, so a busy machine fails nobody. */
typedef enum {
    STOP_NONE,      /* it answered or died by itself */
    STOP_HUNG,      /* one call used up its time */
    STOP_BLOCKED,   /* one call waited for as long, using none */
    STOP_SUSPENDED, /* another process stopped it, and left it so */
    STOP_TOO_SLOW   /* the whole pass used up its time */
} stop_t;

double wall_seconds(void);

enum { OUTPUT_KEPT = 2048 };

/* For a failure that is in no op. */
#define BEFORE_JOB SIZE_MAX
#define IN_INIT (SIZE_MAX - 1)

/* A worker process, seen from outside. */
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
    double cpu_seconds;

    /* Private. */
    uint64_t *own_log;       /* if not NULL, the logs point here, out of the worker's reach */
    mapping_t *own_mappings; /* likewise */
    shared_file_t file;
    bool connected;
    int control, output_pipe;
    pid_t process;
} worker_t;

/*
 * Replays the plan's job once. The first call starts the process, and later ones use it again, for
 * as long as it has answered. A timed pass of a trace, or one in lockstep, must have a worker to
 * itself. Fails only for a fault of the machine.
 */
bool replay(worker_t *worker, pass_t pass);

/* Ends the process, and leaves the logs. */
void worker_disconnect(worker_t *worker);

/*
 * In place of replay: adds to `command` the words that run the job with no judge. They work for as
 * long as this process, or what it becomes, is alive.
 */
bool worker_detach(worker_t *worker, strings_t *command);

bool worker_ran_out_of_budget(const worker_t *worker);
size_t worker_failing_op(const worker_t *worker); /* or IN_INIT */
void worker_close(worker_t *worker);

/* ---- lockstep.c ---- */

enum { SMALLEST_PAGE = 4096 }; /* a real page is a multiple of this */

/* Which pages are mapped, as the driver works it out from a worker's log. */
typedef struct {
    uint64_t *bits;
    uint64_t start, end; /* the offsets that may be mapped */
    uint64_t top;        /* beyond this, nothing ever has been */
    uint64_t bytes;      /* that are mapped */
} pages_t;

pages_t pages_start(const orders_t *orders);
void pages_free(pages_t *pages);

/* What lies outside the place for pages is ignored. */
void pages_apply(pages_t *pages, mapping_t mapping);
bool pages_cover(const pages_t *pages, uint64_t offset, uint64_t size);

/* The first run of mapped pages at or after `offset`. Its size is 0 if there is none. */
mapping_t pages_next_run(const pages_t *pages, uint64_t offset);

#endif

/* Verdicts, speed and the score. */
#ifndef JUDGE_H
#define JUDGE_H

#include "base/base.h"
#include "compile/compile.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- result.c ---- */

/* What the judge found. A number that was not measured is NAN. */

typedef enum {
    VERDICT_VALID,
    VERDICT_MISALIGNED,
    VERDICT_OUTSIDE_HEAP,
    VERDICT_OVERLAP,
    VERDICT_PAYLOAD_CORRUPTED,
    VERDICT_REALLOC_LOST_DATA,
    VERDICT_CALLOC_NOT_ZEROED,
    VERDICT_CHECKER_FAILED,
    VERDICT_OBJECT_LOST,
    VERDICT_WRONG_EDGE,
    VERDICT_OUT_OF_MEMORY,
    VERDICT_CRASH,
    VERDICT_TIMEOUT,
    VERDICT_EXITED,
    VERDICT_RULE_VIOLATION,
    VERDICT_COMPILE_ERROR,
    VERDICT_MISSING_FUNCTION,
    VERDICT_SKIPPED
} verdict_t;

const char *verdict_name(verdict_t verdict);

/* What went wrong first, and where. It is evidence, and changes no verdict. */
typedef struct {
    size_t op;       /* from 0, or IN_INIT */
    char *message;   /* NULL if no cause was found */
    char *source;    /* "mm.c:57" */
    strings_t stack; /* "mm.c:57 in place()", innermost first */
} cause_t;

/* A bug that has not made its trace fail. */
typedef struct {
    const char *kind;
    cause_t cause;
} warning_t;

bool causes_are_alike(const cause_t *a, const cause_t *b); /* both known, and in one function */

typedef struct {
    size_t op;       /* from 0, or BEFORE_JOB or IN_INIT */
    char *message;   /* one line */
    char *detail;    /* more lines, each with its newline; may be NULL */
    char *source;    /* "mm.c:57", if one line is to blame */
    strings_t stack; /* "mm.c:57 in place()", innermost first */
    char *hint;
    cause_t cause;
    bool has_victim;
    uint64_t fatal_mapping; /* the one in the log, from 1, that took a live payload's pages; or 0 */
    uint32_t victim;        /* the block that was overlapped or damaged */

    /* Evidence, if it happened in a worker. */
    unsigned passes; /* which pass of that process, from 1 */
    pass_t pass;
    stop_t stopped;
    status_t status;
} failure_t;

/* What a heap's bytes are at the moment of peak payload. They add up to its peak size. */
typedef enum {
    PART_PAYLOAD,
    PART_PADDING,
    PART_METADATA,
    PART_FREE,
    PART_UNKNOWN, /* what the last two, and some padding, are when there is no mm_walk */
    PART_LATER,   /* not yet in the heap */
    PART_COUNT
} part_t;

/* What only a collector has. */
typedef struct {
    uint64_t collections, leaked_bytes;
    double longest_pause, pause_99; /* seconds */
} collector_figures_t;

/* How an allocator did on one job. */
typedef struct {
    job_t job;
    bool checked;
    verdict_t verdict;
    failure_t failure;     /* unless valid */
    char *output;          /* the end of what the allocator printed */
    uint64_t output_bytes; /* how much it printed in all */
    warning_t *warnings;
    size_t warning_count;

    /* Space. */
    uint64_t heap_bytes;
    double utilization;
    double utilization_over_time; /* the payload after each op, summed, over the same of the heap */
    bool has_breakdown, walked;   /* `parts` is known; and exactly, from mm_walk */
    uint64_t parts[PART_COUNT];
    uint64_t *placements; /* if asked for: an offset for each op */
    size_t placement_count;

    /* Speed. */
    uint64_t work, worst_call; /* of one pass and its dearest op, if metered */
    double seconds, reference_seconds, libc_seconds; /* for one pass */
    double clock_seconds;    /* if metered and audited: its time, as that much work would count */
    double checking_seconds; /* of CPU, for its checked passes */
    double seconds_spent;    /* on all its timed passes */

    /* From the audit. */
    uint64_t *audited; /* the addresses that it saw; NULL if there was none */
    double audit_seconds;
    bool unconfirmed; /* a timed pass gave other addresses, so its time could not be believed */

    collector_figures_t collector;
} job_result_t;

#define NO_PLACEMENT UINT64_MAX

/* What the checks have used of --time-budget. */
typedef struct {
    double seconds;     /* by the meter that is in force */
    double cpu_seconds; /* by the clock */
} budget_t;

/* How it did on all of them. */
typedef struct {
    const allocator_t *allocator;
    const machine_t *machine;
    const scoring_t *scoring;
    bool wants_placements, wants_story;
    job_result_t *jobs;
    size_t count;

    build_t build;
    build_t unmetered;    /* beside a metered build, for the audit and the clock */
    char *note;           /* something that the report must say, or NULL */
    bool both_sizes;      /* the result rests on what both word sizes did, or could not do */
    bool untried_32_bits; /* this machine could not, and it might have mattered */

    format_t format; /* inferred, for an allocator with no mm_walk, if it was wanted */
    char *layout;    /* that, in a line; or NULL */
    char *story;     /* lines on the cause of the failure of job `story_job`; or NULL */
    size_t story_job;

    char *progress; /* lines on how the score has moved since the file changed; or NULL */

    uint64_t global_bytes; /* that count toward the limit */
    bool timed_with_care;  /* for its clock_seconds */
    budget_t budget;

    /* From score(). */
    bool is_bounded; /* the clock contradicts the work meter, and so has lowered speed_points */
    size_t failures, passes;
    double utilization, utilization_over_time, speed_ratio, ops_per_second;
    double utilization_points, speed_points, score, grade;
    double deduction;        /* for globals; the score is without it */
    double scoreboard_speed; /* ops a second, by the mean that the preset's lab shows */
} result_t;

/* A result starts with no jobs. All that it points to must outlive it. */
result_t result_start(const allocator_t *allocator, const machine_t *machine,
                      const scoring_t *scoring);
void result_add_job(result_t *result, job_t job);
void result_add_traces(result_t *result, const suite_t *suite);

/* A copy on which to try other figures. */
result_t result_draft(const result_t *result);

/* The plain plan for one of its jobs, on the build that was checked. */
plan_t plan_for(const result_t *result, const job_result_t *job);

bool result_can_walk(const result_t *result); /* by mm_walk, or by an inferred format */

void result_add_note(result_t *result, const char *pattern, ...) PRINTF_LIKE(2);

const job_result_t *first_failure(const result_t *result); /* or NULL */

job_result_t job_result_start(job_t job);

/* Records the job's failure, in place of any earlier one. Returns false. */
bool job_fail(job_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
    PRINTF_LIKE(4);

bool job_failed(const job_result_t *result); /* neither valid nor skipped */
bool job_is_hidden(const job_result_t *result);
double job_speed_ratio(const job_result_t *result);
double job_ops_per_second(const job_result_t *result);

/* The words for ops, blocks and addresses, so that every message names them alike. */

typedef struct {
    char text[360];
} phrase_t;

phrase_t describe_op(const trace_t *trace, size_t op); /* "r 7 640" */
phrase_t describe_step(const step_t *step);            /* "root 2 = gc_alloc(1, 8)" */

phrase_t describe_address(const worker_t *worker, uint64_t address); /* "heap+0x2a10" */
const char *function_of(const op_t *op, const machine_t *machine);   /* "mm_realloc" */

/* "file:line" as the user knows the file, from a tool's absolute form. NULL if it is not theirs. */
char *describe_place(const allocator_t *allocator, const char *place);

/* ---- ending.c ---- */

/* Judges one pass, from the addresses that the worker logged and the way that it ended. */

/*
 * Returns whether the pass was valid. If it was, its heap size counts in `result` unless an
 * earlier pass needed more. If not, its first error is recorded there.
 * `known` is NULL, or the addresses of a pass that was valid, which spares checking the same again.
 */
bool judge_pass(const worker_t *worker, const uint64_t *known, job_result_t *result);

/* ---- check.c ---- */

/* Checks an allocator on one job. Its failure goes in the result; the machine's is a fail(). */

/* The second shows a global that mm_init forgets to reset. */
enum { CHECKED_PASSES = 2 };

/* Uses the allocator, the build and the machine of `whole`. */
bool check_job(const result_t *whole, job_result_t *result, budget_t *used);

/* False, with the verdict, if the allocator did not compile or lacks a required function. */
bool check_can_start(const build_t *build, job_result_t *result);

/* Builds an allocator and checks it on all its jobs, at the word size that suits it. */

/* Checks `threads` jobs at once, with a progress step for each. Fails for the machine's faults. */
bool check_at_best_size(result_t *result, size_t threads);

/* Makes the build that is checked, at that word size. */
bool build_for_checking(build_t *build, const allocator_t *allocator, const machine_t *machine,
                        unsigned bits);

/* ---- audit.c ---- */

/*
 * The checked passes believe what a worker says, so they can be forged. The audit repeats each
 * trace that passed, in lockstep, and believes only what it sees. The worse of the two counts.
 */

bool audit(result_t *result, size_t threads);

/* ---- score.c ---- */

/* The formulas, which docs/scoring.md explains. */

typedef enum { MEASURE_UTILIZATION, MEASURE_SPEED } measure_t;

/* By its weight. If no trace of the run has weight in a measure, they all count. */
bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure);

/* What the traces' figures earn by the formula. */
double utilization_points(const result_t *result);
double speed_points(const result_t *result);

enum { CMU_FREE_GLOBALS = 128 }; /* bytes that cost no points under that preset */
enum { BOUND_POINTS = 8 };       /* by which the work meter's speed points may exceed the clock's */

/* What speed would earn by the traces' clock_seconds; NAN if they have none. */
double clock_points(const result_t *result);

/* Whether utilization is below the floor that the course has set. */
bool speed_is_forfeit(const result_t *result);

/* Fills in the totals, over the traces that passed. */
void score(result_t *result);

/* About how many of the points by which `to` leads `from`, in this measure, are from one trace. */
double points_between(const result_t *from, const result_t *to, size_t trace, measure_t measure);

/* The points that would be gained if this trace were perfect in this measure. */
double points_lost(const result_t *result, size_t trace, measure_t measure);

const job_result_t *costliest_trace(const result_t *result, measure_t measure); /* or NULL */

/* Of a scored result: how far it is from all of a measure's points. */
double points_missed(const result_t *result, measure_t measure);

/* ---- speed.c ---- */

/* What speed is measured against: an allocator, or else a fixed throughput. */

typedef struct {
    allocator_t allocator; /* it has no name if there is only a throughput */
    build_t build;
    machine_t machine;
    double ops_per_second;
} reference_t;

/* `name` is as for --reference. */
bool reference_open(reference_t *reference, const char *name, const machine_t *machine);

/* The work count is kept in the worker, and so can be forged. In an audit the clock bounds it. */

/* Whether the bound is so near that a quick timing is not enough to go by. */
bool bound_is_near(const result_t *result);

/* Finds the speed of each trace that passed, and the reference's, by the clock or by the meter. */

/* It times one allocator at a time, whatever thread calls it. A progress step for each trace. */
bool measure_speed(result_t *result);

#endif

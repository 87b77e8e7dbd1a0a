/* What the judge found. A number that was not measured is NAN. */
#ifndef JUDGE_RESULT_H
#define JUDGE_RESULT_H

#include "run/replay.h"
#include "settings/scoring.h"
#include "trace/suite.h"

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

/* The build that is audited and timed. */
const build_t *fast_build(const result_t *result);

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

#endif

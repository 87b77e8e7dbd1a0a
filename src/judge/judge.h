/*
 * Verdicts, speed and the score.
 *
 *     check.c                   builds an allocator, and replays each job with every check on
 *     ending.c, placement.c     the verdict on one pass: by how it ended, and by its addresses
 *     crews.c                   the verdict on a job of several threads
 *     audit.c                   the same again, trusting nothing in the worker
 *     speed.c, score.c          the clock and the work meter; the formulas
 *     twins.c                   whether it does as well on traces that it cannot have seen
 *     result.c                  the records that hold all this
 *     frames.c, phrases.c       lines of the allocator's source; names for ops and addresses
 *
 * A result ties four records together, each of which is whole on its own:
 *
 *     what was asked      an allocator_t, a machine_t and a scoring_t, which it only points to
 *     what was built      a build_t
 *     what was measured   a job_result_t for each trace
 *     the score           a score_t, which follows from a scorecard_t and from nothing else
 *
 * An allocator's failure is a verdict in its result. A function here fails, and returns false, only
 * for a fault of the machine, unless it says otherwise. A number that was not measured is NAN.
 */
#ifndef JUDGE_H
#define JUDGE_H

#include "base/base.h"
#include "compile/compile.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/crew.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- frames.c: places in the allocator's source ---- */

typedef struct {
    const char *file; /* as the user knows it; NULL if there is no place */
    unsigned line;
    const char *function; /* by its author's name for it; NULL outside any */
} frame_t;

enum { FRAMES_KEPT = 8 };

typedef struct {
    frame_t frames[FRAMES_KEPT]; /* innermost first; a recursion has one */
    size_t count;
} call_stack_t;

/* The allocator's own frames at one address of code: several, if functions were inlined there. */
typedef struct {
    call_stack_t stack;
    bool is_inlined[FRAMES_KEPT]; /* that frame's function is part of its caller's code */
} code_place_t;

/* Looks up addresses in a build's worker. Returns a place for each, or NULL for a failure. */
code_place_t *locate_code(const build_t *build, const uint64_t *addresses, size_t count);

/* The stack of a crash or a store. Leaves `stack` alone if no frame is the allocator's. */
bool locate_stack(call_stack_t *stack, const build_t *build, const status_t *status);

/* From a tool's "/folder/mm.c:57". No place, if that is not in the allocator's own files. */
frame_t frame_at(const allocator_t *allocator, const char *place);

void stack_add(call_stack_t *stack, frame_t frame); /* unless it is there, or the stack is full */
bool same_line(const frame_t *a, const frame_t *b); /* false if either is no place */

/* ---- result.c: what was measured ---- */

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
    VERDICT_SKIPPED,
    VERDICT_DEADLOCK, /* results that were kept have these numbers, so new ones go last */
    VERDICT_RACE,
    VERDICT_COUNT
} verdict_t;

const char *verdict_name(verdict_t verdict);
bool verdict_is_failure(verdict_t verdict); /* neither valid nor skipped */

typedef struct {
    size_t op;           /* from 0, or BEFORE_JOB or IN_INIT */
    char *message;       /* one line */
    char *detail;        /* more lines, each with its newline; may be NULL */
    frame_t place;       /* the line to blame, if there is one */
    call_stack_t stack;  /* if there is one, it starts at that place */
    const char *running; /* the function that the driver had called, if it was the allocator's */
    char *hint;
    const struct diagnosis *diagnosis;       /* from src/diagnose; may be NULL */
    const struct interleaving *interleaving; /* likewise */
    bool has_victim;
    uint32_t victim;        /* the block that was overlapped or damaged */
    uint64_t fatal_mapping; /* the one in the log, from 1, that took a live payload's pages; or 0 */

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

/* What only a job of several threads has. Its time is the job's work. */
typedef struct {
    uint64_t heap_start, peak_payload, busy_time;
    race_t races[MOST_RACES];
    size_t race_count;
    toll_t *tolls;
    size_t toll_count;
    plan_t last_plan; /* the one that failed, if one did. Its build may have moved since. */
} crew_figures_t;

/* What came of a public trace's twins. */
typedef enum {
    TWINS_AGREE, /* or there were none */
    TWINS_COUNT, /* a twin's figures stand in place of the trace's own */
    TWINS_FAIL   /* the allocator passed none of them */
} twins_say_t;

#define NO_PLACEMENT UINT64_MAX

/* How an allocator did on one job. */
typedef struct {
    job_t job;
    bool checked;
    verdict_t verdict;
    failure_t failure;        /* unless valid */
    char *output;             /* the end of what the allocator printed */
    uint64_t output_bytes;    /* how much it printed in all */
    struct warning *warnings; /* from src/diagnose */
    size_t warning_count;

    /* Space. */
    uint64_t heap_bytes;
    double utilization;
    double utilization_over_time; /* the payload after each op, summed, over the same of the heap */
    bool has_breakdown, walked;   /* `parts` is known; and exactly, from mm_walk */
    uint64_t parts[PART_COUNT];
    bool wants_placements;
    uint64_t *placements; /* if wanted, or audited: an offset, or NO_PLACEMENT, for each op */
    size_t placement_count;

    /* Speed. */
    uint64_t work, worst_call; /* of one pass and its dearest op, if metered */
    double seconds, reference_seconds, libc_seconds; /* for one pass */
    double checking_seconds;                         /* of CPU, for its checked passes */
    double seconds_spent;                            /* on all its timed passes */

    /* From the audit. */
    uint64_t *audited; /* the addresses that it saw; NULL if there was none */
    double audit_seconds;
    bool unconfirmed; /* a timed pass gave other addresses, so its time could not be believed */

    /* From its twins. */
    twins_say_t twins_say;
    const trace_t *twin; /* the one that counts, or the last that failed; or NULL */
    double public_utilization, public_seconds; /* the trace's own, if a twin's count */

    collector_figures_t collector;
    crew_figures_t *crew; /* once it has run; or NULL */
} job_result_t;

job_result_t job_result_start(job_t job);

/* Records the job's failure, in place of any earlier one. Returns false. */
bool job_fail(job_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
    PRINTF_LIKE(4);

bool job_failed(const job_result_t *result);
bool job_is_hidden(const job_t *job);
double job_speed_ratio(const job_result_t *result);
double job_ops_per_second(const job_result_t *result);

/* ---- score.c: the formulas, which docs/reference/scoring.md explains ---- */

typedef enum { MEASURE_UTILIZATION, MEASURE_SPEED, MEASURE_COUNT } measure_t;

/* All that the score takes from one job. */
typedef struct {
    job_t job;
    verdict_t verdict;
    twins_say_t twins_say;
    bool counts[MEASURE_COUNT];
    double utilization, utilization_over_time;
    double seconds, reference_seconds;
} figures_t;

/* It is plain figures, so it can be stored, or changed to see what that would earn. */
typedef struct {
    const scoring_t *scoring;
    figures_t *rows;
    size_t count;
    uint64_t global_bytes;
    double checker_share; /* NAN if there is none */
} scorecard_t;

/* The parts of a grade. Each is in hundredths of a point, and they add up to it. */
typedef struct {
    double correctness, performance, checker;
} grade_parts_t;

/* The means are over the traces that passed. */
typedef struct {
    scorecard_t card;
    size_t failures, passes;
    double utilization, utilization_over_time, speed_ratio, ops_per_second;
    double scoreboard_speed; /* ops a second, by the mean that the preset's lab shows */
    double utilization_points, speed_points;
    double deduction; /* for globals */
    double index;     /* out of 100: the points, less the deduction */
    double grade;     /* out of the course's points; with nothing for a checker that has no share */
    grade_parts_t parts;
} score_t;

enum { CMU_FREE_GLOBALS = 128 }; /* bytes that cost no points under that preset */

score_t score_of(scorecard_t card);
scorecard_t scorecard_copy(const scorecard_t *card);
double speed_ratio_of(const figures_t *row);

const figures_t *row_where_twins(const scorecard_t *card, twins_say_t say); /* the first, or NULL */

/* A trace whose every twin failed, unless the index is 0 whatever that means; or NULL. */
const figures_t *row_in_doubt(const score_t *score);

bool lacks_checker_share(const scorecard_t *card); /* though the course gives points for one */

double points_earned(const scorecard_t *card, measure_t measure);
/* Points of the index, which is out of 100, as points of the course's grade. Reports give these. */
double course_points(const scoring_t *scoring, double points);

double points_missed(const score_t *score, measure_t measure);
bool speed_is_forfeit(const scorecard_t *card); /* utilization is below the course's floor */

/* About how many of the points by which `to` leads `from`, in this measure, are from one trace. */
double points_between(const scorecard_t *from, const scorecard_t *to, size_t trace,
                      measure_t measure);

/* The points that would be gained if this trace were perfect in this measure. */
double points_lost(const scorecard_t *card, size_t trace, measure_t measure);

/* The trace that loses most of those; or the number of traces, if none loses any. */
size_t costliest_trace(const scorecard_t *card, measure_t measure);

/* ---- result.c: an allocator on all its jobs ---- */

typedef struct {
    /* What was asked. */
    const allocator_t *allocator;
    const machine_t *machine;
    const scoring_t *scoring;

    /* What was built. */
    build_t build;
    bool both_sizes;      /* the result rests on what both word sizes did, or could not do */
    bool untried_32_bits; /* this machine could not, and it might have mattered */

    /* What was measured. */
    job_result_t *jobs;
    size_t count;
    uint64_t global_bytes; /* that count toward the limit */
    double checker_share;  /* of the damage that its checker caught, if that was tested */
    const struct checker_test *checker;    /* from src/diagnose; may be NULL */
    const struct thread_findings *threads; /* likewise */
    unsigned twin_rounds;                  /* of near twins, until it was cleared or they ran out */
    bool layout_was_sought; /* as it is only where it is wanted, and there is no mm_walk */
    format_t format;        /* the layout that was inferred */
    strings_t notes;        /* sentences that the report must say */

    score_t score;
} result_t;

/* A result starts with no jobs. All that it points to must outlive it. */
result_t result_start(const allocator_t *allocator, const machine_t *machine,
                      const scoring_t *scoring);
void result_add_job(result_t *result, job_t job);
void result_add_jobs(result_t *result, const jobs_t *jobs);
const job_result_t *soonest_failure(const result_t *result); /* by its op; or NULL */
void result_add_traces(result_t *result, const suite_t *suite);
void result_keep_placements(result_t *result); /* of the jobs that it has */

/* The plain plan for one of its jobs, on the build that was checked. */
plan_t plan_for(const result_t *result, const job_result_t *job);

bool result_can_walk(const result_t *result); /* by mm_walk, or by an inferred format */

const job_result_t *first_failure(const result_t *result); /* or NULL */

/* By its weight. If no trace of the run has weight in a measure, they all count. */
bool counts_for(const result_t *result, const job_result_t *trace, measure_t measure);

scorecard_t scorecard_of(const result_t *result);

/* ---- phrases.c: every message names ops, addresses, lines and functions alike ---- */

typedef struct {
    char text[360];
} phrase_t;

phrase_t describe_op(const trace_t *trace, size_t op);               /* "r 7 640" */
phrase_t describe_step(const step_t *step);                          /* "root 2 = gc_alloc(1, 8)" */
phrase_t describe_address(const worker_t *worker, uint64_t address); /* "heap+0x2a10" */
phrase_t describe_line(const frame_t *frame);                        /* "mm.c:57" */
phrase_t describe_frame(const frame_t *frame);                       /* "mm.c:57 in place()" */

bool is_near_heap(const worker_t *worker, uint64_t address); /* in its room, or a guard beside it */

/* The function that an op calls, as the worker names it: "mm_realloc". */
const char *function_of(const op_t *op, const build_t *build);

/* A file from another lab has its own names: "my_malloc" for "mm_malloc", "mmap" for mem_sbrk. */
const char *name_in_file(const build_t *build, const char *function);
const char *memory_source_of(const build_t *build); /* NULL for a region, which cannot grow */
const char *refusal_of(const build_t *build);       /* what that source returns when it refuses */

/* ---- ending.c: the verdict on one pass ---- */

/*
 * Judges the addresses that the worker logged, and the way that it ended. Returns whether the pass
 * was valid. If it was, its heap size counts in `result` unless an earlier pass needed more. If
 * not, its first error is recorded there. `known` is NULL, or the addresses of a pass that was
 * valid, which spares checking the same again.
 */
bool judge_pass(const worker_t *worker, const uint64_t *known, job_result_t *result);

/* ---- crews.c ---- */

const crew_log_t *crew_log_of(const worker_t *worker);

/* "thread 2's mm_free (op 70)" */
phrase_t describe_call(const job_t *job, const build_t *build, size_t op);

/* ---- check.c: the verdict on each job, and the word size ---- */

/* The second shows a global that mm_init forgets to reset. */
enum { CHECKED_PASSES = 2 };

/* Makes the build that is checked, at that word size. */
bool build_for_checking(build_t *build, const allocator_t *allocator, const machine_t *machine,
                        unsigned bits);

/* False, with the verdict, if the allocator did not compile or lacks a required function. */
bool check_can_start(const build_t *build, job_result_t *result);

/* Whether it warned of a pointer that goes to or from an integer too small for it. */
bool compiler_saw_cut_pointer(const build_t *build);

/* Checks one job, which has all of --time-budget to itself. */
bool check_job(const build_t *build, const machine_t *machine, job_result_t *result);

/*
 * Builds an allocator and checks it on all its jobs, at the word size that suits it. Checks
 * `threads` jobs at once, with a progress step for each.
 */
bool check_at_best_size(result_t *result, size_t threads);

bool check_build(const build_t *build, const machine_t *machine, job_result_t *result);

/* ---- audit.c: trusting nothing ---- */

/*
 * The checked passes believe what a worker says, so they can be forged. The audit repeats each
 * trace that passed, in lockstep, and believes only what it sees. The worse of the two counts. It
 * is far quicker if the job has its placements, and the allocator keeps to them.
 */
bool audit(result_t *result, size_t threads);

/* ---- speed.c: by the clock, or by the work meter ---- */

/* What speed is measured against: an allocator, or else a fixed throughput. */
typedef struct {
    allocator_t allocator; /* it has no name if there is only a throughput */
    build_t build;
    machine_t machine;
    double ops_per_second;
} reference_t;

/* `name` is as for --reference. */
bool reference_open(reference_t *reference, const char *name, const machine_t *machine);

/*
 * Finds the speed of each trace that passed, and the reference's. A core times one allocator at a
 * time, whatever threads call this. A progress step for each trace.
 */
bool measure_speed(result_t *result);

/* ---- twins.c: a table of answers gains nothing ---- */

/*
 * Takes a result whose speed is measured, and runs the allocator on twins of its public traces. If
 * it does far better on the traces themselves, twins' figures take the place of theirs. A failure
 * on a twin is no verdict, since the author could not have seen it: another twin is tried. The
 * twins follow from the allocator's sources and from `secret`, which may be NULL.
 */
bool try_twins(result_t *result, const char *secret);

#endif

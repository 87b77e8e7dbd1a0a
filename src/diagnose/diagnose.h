/*
 * From a failure to its cause.
 *
 * A failing trace is cut down, and replayed on a build that logs each load and store. Rules pick
 * suspects out of that log. A suspect is a cause only if the failure is shown to depend on it: the
 * replay passes once its word is mended, or the suspect is the very deed that the judge rejected.
 * Anything less is a lead. Nothing here changes a verdict, and src/report puts it all into words.
 *
 *     diagnose.c, hints.c      the way in: each failure's stack, its store and a hint
 *     interleaving.c           instead of all that follows, for several threads
 *     inquiry.c                which trace is cut down, and which suspect is the cause
 *     suspects.c               goes through a log for words that were wrong when they were read
 *     breaches.c, blame.c      the rules of a layout; the line to blame for a wrong word
 *     last_call.c              suspects that the failing call shows by itself
 *     experiment.c             the replays that test a suspect
 *     naming.c                 from a log's numbers to lines and variables
 *     warnings.c               bugs in traces that pass
 *     damage.c                 `checker`: damage for the allocator's own checker to find
 *     shrink.c, explain.c      `shrink` and `--explain`
 */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "base/base.h"
#include "compile/compile.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- What is found ---- */

/* The rules that an inferred layout implies. A working allocator may break any of them. */
typedef enum {
    BREACH_UNMERGED,    /* the block above, at `other`, is free too */
    BREACH_UNCOVERED,   /* no block covers what mem_sbrk gave */
    BREACH_NO_TILING,   /* the walk misses the live block at `other` */
    BREACH_TOO_SMALL,   /* for its payload */
    BREACH_NO_HEADER,   /* where the block's size leads */
    BREACH_TOO_LONG,    /* for the heap */
    BREACH_MARKED_FREE, /* though it is live */
    BREACH_FOOTER,
    BREACH_BELOW_FLAG, /* in the block at `other`, which is above */
    BREACH_NEIGHBOUR,  /* a word in its header is wrong about the adjacent block at `other` */
    BREACH_LISTED,     /* the link or head at `other` leads to a block in use */
    BREACH_MIDDLE,     /* ... or into the middle of one, at `other` */
    BREACH_WILD_LINK,  /* ... or to no block at all */
    BREACH_BACK_LINK,  /* of the block at `other`, to which this one leads */
    BREACH_SELF_LINK,
    BREACH_TWO_LISTS, /* two heads lead to it */
    BREACH_LOST       /* a free block that no head leads to */
} breach_kind_t;

typedef enum {
    CAUSE_NONE,

    /* A word was wrong when it was read. */
    CAUSE_BREACH,       /* by one of those rules */
    CAUSE_UNWRITTEN,    /* nothing had written it */
    CAUSE_PAYLOAD,      /* the program had */
    CAUSE_UNLISTED,     /* it is a link of a block that was never put on a list */
    CAUSE_STALE_GLOBAL, /* an earlier pass left it */
    CAUSE_UNSET_GLOBAL, /* it was still NULL, and the crash is near NULL */
    CAUSE_FREE_FENCE,   /* it is a tag that says "free", at either end of the heap */
    CAUSE_NO_ADDRESS,   /* it was used as an address, and is none */
    CAUSE_WIDE_LINK,    /* a link was written over it, from a block of `bytes` that is too small */

    /* What a call did. */
    CAUSE_UNTAKEN,     /* it returned a block, and wrote nothing to say so */
    CAUSE_TAKEN,       /* it chose a block that is in use */
    CAUSE_UNFIT,       /* it chose, or grew the heap for, one of `bytes` where `wanted` was asked */
    CAUSE_GAVE_UP,     /* it returned NULL, though mem_sbrk had not refused */
    CAUSE_REFUSED,     /* it went on after mem_sbrk had refused `bytes` */
    CAUSE_STRAY,       /* it wrote past the heap's end, which the checked run did not notice */
    CAUSE_UNROUNDED,   /* it put `block` at `bytes` from the payload at `other` */
    CAUSE_OFF_PAYLOAD, /* a realloc returned `block`, close to its old payload at `other` */
    CAUSE_NO_COPY,     /* a realloc lost data, and called nothing that copies */
    CAUSE_WRONG_COPY,  /* it copied `bytes` from `other` to `block`; `wanted` had to be kept */
    CAUSE_LONG_COPY,   /* the same, where the old block had only `wanted` */
    CAUSE_SPOILT_COPY, /* the same, and `other_line` wrote over the data */
    CAUSE_OVERLAPPING_COPY,
    CAUSE_CYCLE, /* it keeps reading the word */
    CAUSE_WALK   /* after it, mm_walk no longer shows room for the live payload at `block` */
} cause_kind_t;

/* An address, as the student would know it. */
typedef struct {
    uint64_t address;
    bool is_in_heap;      /* or close beside it */
    const char *variable; /* if it is in a global */
    int64_t offset;       /* from the start of either */
} spot_t;

/* A line of the allocator's, and what it did. A lead and a warning have the same parts. */
typedef struct {
    cause_kind_t kind;
    breach_kind_t breach;
    size_t op; /* from 0, or IN_INIT */
    call_stack_t stack;
    access_kind_t deed;        /* of that line */
    frame_t other_line;        /* as a rule the one that read the word, if that is another */
    spot_t word, block, other; /* the last two are payloads, or a copy's ends */
    uint64_t bytes, wanted;
    size_t cut_to; /* if not 0, the addresses are those of the trace when it has so few ops */
} cause_t;

typedef enum { AS_NOTHING, AS_WORD, AS_HEADER, AS_FOOTER, AS_LINK, AS_HEAD, AS_GLOBAL } word_role_t;

typedef enum { BY_NOBODY, BY_PROGRAM, BY_ALLOCATOR } author_t;

/* A word as it was at the time, and who had written it. */
typedef struct {
    spot_t spot;
    word_role_t role;
    uint64_t value;
    spot_t target; /* what the value points to, if it is taken for a link */
    author_t author;
    frame_t line; /* of the allocator's store */
    size_t op;    /* likewise */
} witness_t;

enum { MOST_WITNESSES = 8, MOST_LEADS = 2 };

/* How a replay was made to pass. A deed that is itself what failed needs none. */
typedef enum {
    TRIAL_NONE,
    TRIAL_MENDED_WORD,
    TRIAL_SMALLER_PAYLOAD,
    TRIAL_SHORTER_COPY
} trial_kind_t;

/* One failure in full, on as few ops as it takes. */
typedef struct {
    trace_t trace;   /* it ends at the op that fails */
    bool is_cut;     /* if not, those are the first ops of the failing trace, as they are */
    unsigned passes; /* the failure comes in the last of so many replays */
    verdict_t verdict;
    size_t failing_op; /* or IN_INIT */
    spot_t *returned;  /* for each op; an address of 0 if there is none */

    cause_t cause, leads[MOST_LEADS];    /* numbered by these ops */
    witness_t witnesses[MOST_WITNESSES]; /* of the cause; or else what the failing call read last */
    size_t witness_count;
    trial_kind_t trial;
    uint64_t trial_bytes; /* of the smaller payload or the shorter copy */
    witness_t mended;     /* the word, with the value that made these ops pass */
    size_t more_mended;   /* words that had to be mended with it, or after it */

    format_t format; /* as inferred, with no assumption */
    format_t assumed;
    links_t links;
    bool used_walk; /* mm_walk stood in for the layout */
} story_t;

/* What a failure_t points to. What is absent has no kind. */
typedef struct diagnosis {
    cause_t cause, leads[MOST_LEADS];
    call_stack_t loop;    /* of a hang: the innermost function that holds all of its loop */
    const story_t *story; /* one failure of a result has this, if any does */
} diagnosis_t;

typedef enum {
    WARNING_UNWRITTEN_READ,
    WARNING_OVERLAPPING_MEMCPY,
    WARNING_NEEDS_32_BITS, /* it would fail with --bits 64 */
    WARNING_OUTSIDE_HEAP   /* ... with --bounds strict */
} warning_kind_t;

/* A bug that has not made its trace fail. A job_result_t points to these. */
typedef struct warning {
    warning_kind_t kind;
    cause_t cause;       /* with no kind, it has only the op and the stack of the symptom */
    const char *symptom; /* the judge's message */
} warning_t;

/* ---- diagnose.c: every failure of a result ---- */

/* Adds to each failure its stack, a hint and a diagnosis. With -D, warns of bugs that pass too. */
bool diagnose(result_t *result, size_t threads);

const cause_t *cause_of(const job_result_t *job);           /* NULL unless one was confirmed */
const job_result_t *job_with_story(const result_t *result); /* or NULL */

bool causes_are_alike(const cause_t *a, const cause_t *b); /* both there, and in one function */

/* ---- warnings.c: bugs that have done no harm yet ---- */

/* Looks through the traces that pass, on a watched build. */
bool find_warnings(result_t *result, const build_t *watched, size_t threads);

void job_warn(job_result_t *job, warning_t warning);

/* ---- interleaving.c: for a job of several threads ---- */

/* A moment_t, by its names. */
typedef struct {
    unsigned thread; /* from 0 */
    deed_t deed;
    size_t op;
    frame_t place;
    const char *object;
    const char *returned_call; /* in which a lock was taken, if that call has returned */
} step_taken_t;

typedef enum {
    INTERLEAVING_STUCK, /* in pairs: a thread's wait, and the taking of that lock */
    INTERLEAVING_CUT,   /* a call uses a word, others write it, and the call uses it again */
    INTERLEAVING_LAST   /* only the last steps */
} interleaving_kind_t;

typedef struct interleaving {
    interleaving_kind_t kind;
    step_taken_t *steps;
    size_t count;
    frame_t delayed; /* where threads were held up, if they were */
} interleaving_t;

typedef struct {
    step_taken_t sides[2];
    const char *run; /* the first that had it */
} located_race_t;

typedef struct {
    frame_t place;
    bool is_lock; /* or else a cache line */
    double share; /* of the threads' time */
} line_cost_t;

typedef struct thread_findings {
    located_race_t *races; /* each pair of lines once */
    line_cost_t *costs;    /* the dearest first */
    size_t race_count, cost_count;
    unsigned cores_of_costs;
} thread_findings_t;

/* ---- damage.c: testing an allocator's own checker ---- */

/* What a checker did about a heap. To assert, to exit, or to print for once, is to catch. */
typedef enum { REACTION_MISSED, REACTION_CAUGHT, REACTION_CRASHED, REACTION_HUNG } reaction_t;

typedef struct {
    const char *kind, *description;
    reaction_t reaction;
} planted_t;

enum { MOST_DAMAGES = 11 };

typedef struct checker_test {
    format_t format; /* it has no header if the layout is not understood */
    links_t links;
    const char *remark;       /* why no checker can be called, or NULL */
    reaction_t on_sound_heap; /* unless it let that pass, it catches nothing */
    bool prints;              /* about a sound heap */
    planted_t planted[MOST_DAMAGES];
    size_t count, caught;
    double share; /* NAN if nothing was planted */
} checker_test_t;

/* Adds the two traces that the test needs. It takes a result that has passed just those. */
bool checker_add_traces(result_t *result);
bool checker_test(checker_test_t *test, const result_t *result);

/* Infers both from a trace of our own, as far as the allocator gets on it. */
bool layout_learn(format_t *format, links_t *links, const result_t *result);

/* ---- shrink.c: cutting a failing trace down ---- */

typedef struct {
    uint64_t effort; /* about microseconds, but the same in every run; 0 for no limit */
    double seconds;  /* by the wall; 0 for no limit */

    /* If not NULL, it sees each better trace, and progress is shown. False from it is an error. */
    bool (*improved)(const trace_t *best, void *context);
    void *context;
} shrink_limits_t;

/*
 * Makes a trace that gets the same verdict as `failed`, and from which no block, realloc or free
 * can be dropped without losing it. If a limit is reached first, it gives the best so far. Each op
 * keeps its line in the trace that it came from. With no `improved`, several threads may call it.
 */
bool shrink(const build_t *build, const machine_t *machine, const job_result_t *failed,
            const shrink_limits_t *limits, trace_t *smallest);

/* ---- explain.c: what an allocator says about each op, by MM_EXPLAIN or its own printf ---- */

typedef struct {
    strings_t returned; /* for each op that was begun: its address in words, or "" */
    strings_t paths;    /* for each: what the allocator printed, on one line */
    strings_t heap;     /* the lines that it printed about its heap at the end, if asked to */
} explanation_t;

/*
 * Replays the first trace of a checked result. With `last_op` (from 1), it stops after that op and
 * asks for the heap.
 */
bool explain(explanation_t *explanation, const result_t *result, size_t last_op);

#endif

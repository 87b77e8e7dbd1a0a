/*
 * What the commands beyond scoring and grading do. Each works on results that evaluate() made.
 *
 *     compare.c, ranking.c           `compare`: a contest among allocators, and its tables
 *     profile.c, waste.c, growth.c   `profile`: where the work and the space go
 *     steps.c                        `steps`: what to write next
 *     last_run.c                     how the score has moved since the last edit
 *     view.c, page/                  `view`: the heap's page, and its HTML, CSS and JavaScript
 *     programs.c                     `exec` and `trace record`, with src/preload
 *     labs.c                         the jobs of each of the three labs
 *     gc.c                           `gc`: the collector lab's workloads, pauses and tables
 */
#ifndef TOOLS_H
#define TOOLS_H

#include "base/base.h"
#include "compile/compile.h"
#include "evaluate/evaluate.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- compare.c: several allocators, or one under several settings, on the same traces ---- */

typedef struct {
    char *label; /* the allocator, and the settings in which it differs from the others */
    assignments_t assignments;
    settings_t settings;
    allocator_t allocator;
    result_t result;
    bool unbeaten; /* no other is better in one measure and as good in the other */
} contestant_t;

typedef struct {
    contestant_t **contestants; /* best first, once ranked */
    size_t count;
    strings_t notes; /* on options that some allocators lack */
} contest_t;

/* Gives every contestant its lab's jobs, from these traces. Fails if one cannot fit in a
 * contestant's heap. */
bool contest_add_traces(contest_t *contest, const suite_t *suite);

bool contest_evaluate(contest_t *contest, const steps_t *steps);
void contest_rank(contest_t *contest);
bool contest_has_failures(const contest_t *contest);

/* Enters every combination of the options' comma lists. */
bool contest_enter(contest_t *contest, const assignments_t *typed, family_t family);

/* ---- ranking.c: a judged contest, as tables, CSV, JSON or a chart ---- */

/* With `per_trace`, a CSV row is a contestant on one trace, and the text has more tables. */
void ranking_text(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_csv(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_json(const contest_t *contest, FILE *stream);

/* Utilization against throughput, and bars for each trace. */
bool ranking_plot(const contest_t *contest, const char *path);

/* ---- growth.c: why one op made the heap grow ---- */

/* What all of an allocator's blocks have in common, as far as walks have shown it. */
typedef struct {
    uint64_t align;
    uint64_t overhead; /* the least that a block has beside its payload's room */
    uint64_t smallest; /* block; 0 if none was seen */
} block_shape_t;

/* ---- waste.c: why a heap exceeds its peak payload, in points and in words ---- */

typedef enum {
    /* Inside the blocks that are in use. */
    WASTE_HEADERS,
    WASTE_MINIMUM_BLOCK,
    WASTE_UNSPLIT,

    /* Between them. */
    WASTE_UNMERGED,
    WASTE_FIT_MISSED,
    WASTE_REALLOC_MOVED,
    WASTE_FRAGMENTATION,
    WASTE_GROWTH_STEP,
    WASTE_KINDS
} waste_kind_t;

/* One kind of waste, over all the traces. */
typedef struct {
    const char *kind, *message, *remedy;
    double points;      /* that would be gained without it */
    double utilization; /* likewise */
    const job_result_t *trace;
    size_t op;     /* of the example, from 0 */
    char *example; /* what that op did */
} finding_t;

typedef struct {
    finding_t items[WASTE_KINDS]; /* the costliest first */
    size_t count;
} findings_t;

/* ---- profile.c: why a valid allocator loses points ---- */

/* A line or a function, and its share of the meter's count. */
typedef struct {
    frame_t place; /* a whole function has no file */
    char *text;    /* of the line; may be NULL */
    double share;  /* of the allocator's work: the mean over the traces that count for speed */
} hotspot_t;

typedef struct {
    hotspot_t *items; /* the largest first */
    size_t count;
} hotspots_t;

/* Of one trace. What could not be measured is NAN. */
typedef struct {
    double malloc_visits, free_visits; /* blocks touched by a call, on average */
    size_t worst_op;                   /* the one with the most work */
    double ceiling;                    /* the utilization if no space were ever free or spare */
} trace_profile_t;

typedef struct {
    hotspots_t lines, functions;
    findings_t findings;
    block_shape_t shape;
    trace_profile_t *traces;
} profile_t;

/*
 * Takes a result that was checked, with its layout and no failure, on a machine that has the meter
 * to score it by. It gets its speed, its warnings and its score.
 */
bool profile_make(profile_t *profile, result_t *result, size_t threads);

/* With `everything`, no line or finding is left out for being small. */
void profile_text(const profile_t *profile, const result_t *result, bool everything, FILE *stream);

/* The members that it adds to those of the result. */
void profile_json(const profile_t *profile, const result_t *result, json_t *json);

/* ---- steps.c: a ladder from the starter to a good allocator ---- */

typedef struct step_row step_row_t;

typedef struct {
    const step_row_t *step;
    bool passed;
    bool is_broken;       /* its trace got a verdict other than valid */
    const char *obstacle; /* why it is passed over, though it does not hold; or NULL */

    trace_t trace;
    uint64_t *offsets, *heap_sizes; /* for each op */
    size_t last_op;                 /* the one that settled it ... */
    range_t room;                   /* ... and where that could have gone; 0 for no upper end */
} step_outcome_t;

enum { STEP_COUNT = 9 };

typedef struct {
    step_outcome_t steps[STEP_COUNT];
    size_t count; /* it ends at one that is broken */
} ladder_t;

/* Tries so many steps, on the build of a checked result. */
bool steps_climb(ladder_t *ladder, const result_t *result, size_t count);

/* For a plain run: a line that points to `steps`, or NULL if the early ones hold. */
char *steps_pointer(const result_t *result);

void steps_text(const ladder_t *ladder, const result_t *result, FILE *stream);
void steps_json(const ladder_t *ladder, json_t *json);

/* ---- last_run.c: whether the last edit helped ---- */

/*
 * Takes a scored result. If its file has changed since it was last scored under these settings,
 * returns lines on how the score moved; otherwise NULL. Then it remembers this run, if it can.
 */
char *compare_with_last_run(const result_t *result, const settings_t *settings);

/* ---- view.c: the heap over time, as one web page ---- */

/* Once `ops` are done, a word of a free block or a list's head has come to name another block. */
typedef struct {
    uint32_t ops;
    uint32_t hole;   /* its number in the history, from 1; or 0 for a head */
    uint32_t word;   /* which of the block's links, or which head */
    uint64_t target; /* a payload's offset in the heap, or 0 for none */
} relink_t;

/* The links between free blocks, which the page draws as arrows. */
typedef struct {
    format_t format; /* as inferred; it gives the tags of a free block */
    bool are_linked;
    size_t ops; /* the links are known until this many are done */
    relink_t *changes;
    size_t count;
} lists_t;

/* All that the page shows of one allocator. */
typedef struct {
    const char *name;
    const result_t *result; /* of one trace */
    history_t history;      /* empty if the allocator never ran */
    lists_t lists;
} subject_t;

/* Replays the trace to see what happens in the window. */
bool subject_record(subject_t *subject, window_t window);

bool subject_ran(const subject_t *subject);

/* The page needs no other file. */
bool page_write(const subject_t *subjects, size_t count, window_t window, FILE *stream);

char *page_without_data(void); /* with its style and scripts written out. NULL after fail() */

/* ---- programs.c: real programs ---- */

/*
 * Runs a program with the allocator, a FLAVOUR_LIBRARY build, as its malloc, and reports on stderr.
 * `ending` is as for launch_program.
 */
bool exec_program(const strings_t *program, const allocator_t *allocator, const build_t *build,
                  const settings_t *settings, int *ending);

/*
 * Runs a program, and writes down what it allocates. `process` is as for --process, or NULL.
 * `ending` is as for launch_program. Fails, with the reason, if nothing could be recorded.
 */
bool record_program(const strings_t *program, const char *process, const machine_t *machine,
                    converter_t *converter, int *ending);

/* ---- gc.c: collectors, which are built, checked and diagnosed as allocators are ---- */

typedef struct {
    workload_t *items;
    size_t count;
} workloads_t;

/* The named ones, or all if there are no names. Each allocates many times what it keeps alive. */
bool workloads_make(workloads_t *workloads, const strings_t *names, uint64_t seed);

/* Times each workload that passed, and finds its pauses. A progress step for each. */
bool measure_pauses(result_t *result);

/* Judged collectors, with a row for each on each workload: as a table, JSON or a chart. */
void collectors_text(const contest_t *contest, FILE *stream);
void collectors_json(const contest_t *contest, FILE *stream);
bool collectors_plot(const contest_t *contest, const char *path); /* time against heap size */

/* ---- labs.c ---- */

/* Only the malloc lab needs traces. Threads replay any that there are, in place of the workloads.
 */
bool jobs_of_lab(jobs_t *jobs, const settings_t *settings, const suite_t *suite);

strings_t built_ins_of_lab(lab_t lab); /* those that can do its jobs; a handout has none */

jobs_t jobs_of_workloads(const workloads_t *workloads, const char *heap); /* as gc's --heap */

#endif

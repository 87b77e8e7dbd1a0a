/*
 * Results in words, JSON and charts. Other folders find things out, and this one says them.
 *
 *     scoreboard.c    the table and the score: report_findings(), then report_conclusion()
 *     failures.c      each failure, with its evidence and what to try next
 *     causes.c        a cause, its leads and its proof; and warnings
 *     about_checker.c what `checker` found
 *     about_threads.c what a run on simulated cores found
 *     messages.c      the compiler's messages, the ones that matter first
 *     about_twins.c   when a twin's figures count, and why
 *     for_scripts.c   the same result as JSON
 *     statistics.c    what `trace stats` says
 *     plot.c          charts, by gnuplot
 *
 * Text that comes from an allocator goes through report_line() or report_quoted(), which make it
 * harmless to a terminal.
 */
#ifndef REPORT_H
#define REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/base.h"
#include "diagnose/diagnose.h"
#include "judge/judge.h"
#include "settings/settings.h"
#include "trace/trace.h"

/* ---- causes.c: what the diagnosis found, in words ---- */

char *describe_cause(const cause_t *cause, const build_t *build); /* or a lead; one sentence */

void report_warnings(const result_t *result, FILE *stream); /* each line of code once */

/* ---- about_threads.c ---- */

/* Speed against cores: a panel for each workload, with a line for each result. */
bool threads_plot(const result_t *const *results, const strings_t *labels, const char *path);

/* ---- about_checker.c: what `mdriver checker` found ---- */

void report_checker(const checker_test_t *test, const result_t *result, FILE *stream);
void report_json_checker(const checker_test_t *test, json_t *json); /* members of an object */

/* ---- failures.c: what happened, where, and what to try, once for each bug ---- */

/* Prints a line of a report that may hold an allocator's own text. */
void report_line(FILE *stream, style_t style, const char *pattern, ...) PRINTF_LIKE(3);

style_t verdict_style(const job_result_t *result); /* its colour in a table */

void report_stack(const call_stack_t *stack, FILE *stream); /* a line for each frame */

/* Each bug, and what the allocator printed. */
void report_failures(const result_t *result, FILE *stream);

/* Text from the allocator or its compiler: indented, cut short, and made harmless. */
void report_quoted(const char *text, FILE *stream);

/* For --explain: a line for each op. With `only_op` (from 1), only that, and the heap. */
void report_explanation(const explanation_t *explanation, const trace_t *trace, size_t only_op,
                        FILE *stream);

/* ---- scoreboard.c: the figures of a result ---- */

/* The columns of speed: thousands of ops a second or else work per op, and the ratio. */

const char *speed_heading(const result_t *result);
void add_speed(table_t *table, const result_t *result, double ops_per_second);
double timed_throughput(const result_t *result, double ops_per_second); /* NAN if metered */

const char *ratio_heading(const result_t *result);
void add_ratio(table_t *table, double ratio);

/* Where the heap went, after measure_breakdown. `only` is one trace, or NULL for the mean. */

extern const char *const PART_NAMES[PART_COUNT];

double part_share(const result_t *result, const job_result_t *only, part_t part); /* or NAN */

/* The first two end the row. */
void breakdown_headings(table_t *table);
void breakdown_cells(table_t *table, const result_t *result, const job_result_t *only);
void breakdown_print(const table_t *table, FILE *stream); /* with a title and a key */

/* The end of a report: all that depends on the course's points and ranges. */
void report_conclusion(const score_t *score, const settings_t *settings, FILE *stream);

/* The line that Autolab reads. A figure that is NAN counts as 0. */
void report_autolab(const score_t *score, const char *problem, FILE *stream);

/* The line that gives the problem no score. Autolab records a 0 if it finds no line at all. */
void report_autolab_no_score(const char *problem, FILE *stream);

/* The start of a report: the table and the failures. `program` is mdriver's name. */
void report_findings(const result_t *result, const settings_t *settings, const char *program,
                     FILE *stream);

/* ---- for_scripts.c: a scored result as JSON, with the keys of docs/reference/scoring.md ---- */

enum { RESULT_FORMAT = 1 };

/* The members of the result's object, which the caller opens and closes. */
void report_json(const result_t *result, const settings_t *settings, json_t *json);

/* Its two halves: what depends on the course's points and ranges, and what does not. */
void report_json_points(const score_t *score, const settings_t *settings, json_t *json);
void report_json_findings(const result_t *result, json_t *json);

/* The member "error" of one job. */
void report_json_failure(const job_result_t *result, const build_t *build, json_t *json);

/* ---- statistics.c: what `mdriver trace stats` says of a trace ---- */

void stats_text(const trace_t *trace, const stats_t *stats, FILE *stream);
void stats_json(const trace_t *trace, const stats_t *stats, json_t *json);

/* ---- plot.c: charts, drawn by gnuplot from a script and a data file ---- */

enum { PLOT_WIDTH = 1100, PLOT_COLOURS = 12 }; /* pixels; line types 1 to 12 have a colour each */

typedef struct {
    FILE *script; /* in it, the variable `data` names the data file */
    FILE *data;   /* numbers only */
    char *script_text, *data_text;
} plot_t;

bool plot_path_is_valid(const char *path); /* it must end in .svg or .png */

void plot_start(plot_t *plot);

/* Writes text as a gnuplot string, in which nothing is special. */
void plot_text(plot_t *plot, const char *text);

/*
 * Draws `path`, with the script run after src/report/plot.gp. Without gnuplot it writes the script
 * and data beside `path` instead, and says on stderr how to draw them.
 */
bool plot_finish(plot_t *plot, const char *path, int height);

/* A point and its label, in pixels from the lower left corner of the chart. */
typedef struct {
    double x, y;           /* the point */
    double width;          /* of its label; 0 for a point that has none */
    double left, middle;   /* out: where the label starts */
    bool placed, detached; /* out: there was room; but so far off that it needs a line */
} label_t;

enum { LABEL_HEIGHT = 16 };

/* Puts each label clear of every point and other label. Earlier ones get the better places. */
void labels_place(label_t *labels, size_t count, double width, double height);

#endif

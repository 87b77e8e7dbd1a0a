/* A scored result, for people and for programs. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/json.h"
#include "base/table.h"
#include "judge/result.h"

enum { RESULT_FORMAT = 1 };

/* The table, the failures, and last the lines that scripts read. */
void report_text(const result_t *result, const char *program, FILE *stream);

/* The line that Autolab reads. A figure that is NAN counts as 0. */
void report_autolab(const result_t *result, FILE *stream);

/* Each bug, and what the allocator printed. With `program`, also the command to try next. */
void report_failures(const result_t *result, const char *program, FILE *stream);

/* Text from the allocator or its compiler: indented, cut short, and made harmless. */
void report_quoted(const char *text, FILE *stream);

/* The members of the result's object, which the caller opens and closes. */
void report_json(const result_t *result, json_t *json);
void report_json_failure(const trace_result_t *result, json_t *json); /* the member "error" */

/* The columns of speed: thousands of ops a second or else work per op, and the ratio. */
const char *speed_heading(const settings_t *settings);
void add_speed(table_t *table, const settings_t *settings, double ops_per_second);
double timed_throughput(const settings_t *settings, double ops_per_second); /* NAN if metered */
const char *ratio_heading(const settings_t *settings);
void add_ratio(table_t *table, double ratio);

/* ---- Where the heap went, after judge_survey. `only` is one trace, or NULL for the mean. ---- */

extern const char *const PART_NAMES[PART_COUNT];

bool part_is_known(const trace_result_t *trace, part_t part);
double part_share(const result_t *result, const trace_result_t *only, part_t part); /* or NAN */

/* The first two end the row. */
void breakdown_headings(table_t *table);
void breakdown_cells(table_t *table, const result_t *result, const trace_result_t *only);
void breakdown_print(const table_t *table, FILE *stream); /* with a title and a key */

#endif

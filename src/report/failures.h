/* Failures for people: what happened, where, and what to try, once for each bug. */
#ifndef REPORT_FAILURES_H
#define REPORT_FAILURES_H

#include "base/table.h"
#include "judge/result.h"
#include "settings/settings.h"

style_t verdict_style(const job_result_t *result); /* its colour in a table */

/* Each bug, and what the allocator printed. */
void report_failures(const result_t *result, FILE *stream);

/* The same, each with the command to try next. `program` is mdriver's name. */
void report_failures_and_next_steps(const result_t *result, const settings_t *settings,
                                    const char *program, FILE *stream);

/* Text from the allocator or its compiler: indented, cut short, and made harmless. */
void report_quoted(const char *text, FILE *stream);

#endif

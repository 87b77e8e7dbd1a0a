/* What only the files of this folder share. */
#ifndef REPORT_PRIVATE_H
#define REPORT_PRIVATE_H

#include "report/report.h"

/* ---- causes.c ---- */

const char *warning_name(warning_kind_t kind); /* in JSON */
char *describe_warning(const warning_t *warning, const build_t *build);

/* The ops, the cause or else the leads, and the words involved. */
void report_story(const story_t *story, const build_t *build, FILE *stream);

/* ---- messages.c ---- */

char *messages_worst_first(const char *messages);

/* How many there are, and those that matter; with `verbose`, all of them. */
void report_compiler_warnings(const result_t *result, bool verbose, FILE *stream);

/* ---- failures.c ---- */

/* As report_failures, each with the command to try next. `program` is mdriver's name. */
void report_failures_and_next_steps(const result_t *result, const settings_t *settings,
                                    const char *program, FILE *stream);

/* ---- scoreboard.c ---- */

bool part_is_known(const job_result_t *trace, part_t part);

/* ---- about_twins.c ---- */

void report_twins(const result_t *result, FILE *stream); /* nothing, if they all agree */

/* ---- about_threads.c ---- */

void report_runs(const result_t *result, FILE *stream);   /* the table */
char *describe_interleaving(const interleaving_t *story); /* lines */

/* The races and the costs. These two do nothing for a result of another lab. */
void report_threads(const result_t *result, FILE *stream);
void report_json_threads(const result_t *result, json_t *json);

#endif

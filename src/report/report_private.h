/* What only the files of this folder share. */
#ifndef REPORT_PRIVATE_H
#define REPORT_PRIVATE_H

#include "report/report.h"

/* ---- failures.c ---- */

/* Sorts a compiler's messages by how much they matter. */

/* Both give a new string. */
char *messages_worst_first(const char *messages);
char *messages_about_returns(const char *messages); /* the warnings of a missing or bad return */

/* The same, each with the command to try next. `program` is mdriver's name. */
void report_failures_and_next_steps(const result_t *result, const settings_t *settings,
                                    const char *program, FILE *stream);

/* ---- scoreboard.c ---- */

bool part_is_known(const job_result_t *trace, part_t part);

#endif

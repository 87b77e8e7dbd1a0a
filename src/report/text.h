/* A scored result, for people. */
#ifndef REPORT_TEXT_H
#define REPORT_TEXT_H

#include "judge/result.h"
#include "settings/settings.h"

/* The table, the failures, and last the lines that scripts read. `program` is mdriver's name. */
void report_text(const result_t *result, const settings_t *settings, const char *program,
                 FILE *stream);

/* The same, up to its conclusion. */
void report_findings(const result_t *result, const settings_t *settings, const char *program,
                     FILE *stream);

#endif

/* Judged collectors, with a row for each on each workload: as a table, JSON or a chart. */
#ifndef GC_REPORT_H
#define GC_REPORT_H

#include "compare/contest.h"

void collectors_text(const contest_t *contest, FILE *stream);
void collectors_json(const contest_t *contest, FILE *stream);
bool collectors_plot(const contest_t *contest, const char *path); /* time against heap size */

#endif

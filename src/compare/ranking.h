/* A judged contest, as tables, CSV, JSON or a chart. */
#ifndef COMPARE_RANKING_H
#define COMPARE_RANKING_H

#include "compare/contest.h"

/* With `per_trace`, a CSV row is a contestant on one trace, and the text has more tables. */
void ranking_text(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_csv(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_json(const contest_t *contest, FILE *stream);

/* Utilization against throughput, and bars for each trace. In ranking_plot.c. */
bool ranking_plot(const contest_t *contest, const char *path);

#endif

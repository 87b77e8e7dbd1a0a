/* A judged contest, as tables, CSV or JSON. */
#ifndef COMPARE_RANKING_H
#define COMPARE_RANKING_H

#include "compare/contest.h"

/* With `per_trace`, a CSV row is a contestant on one trace, and the text has more tables. */
void ranking_text(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_csv(const contest_t *contest, bool per_trace, FILE *stream);
void ranking_json(const contest_t *contest, FILE *stream);

#endif

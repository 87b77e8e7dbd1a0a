/* A judged contest, as a chart. */
#ifndef COMPARE_RANKING_PLOT_H
#define COMPARE_RANKING_PLOT_H

#include "compare/contest.h"

/* Utilization against throughput, and bars for each trace. */
bool ranking_plot(const contest_t *contest, const char *path);

#endif

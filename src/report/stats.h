/* What `mdriver trace stats` says of a trace. */
#ifndef REPORT_STATS_H
#define REPORT_STATS_H

#include "base/json.h"
#include "trace/stats.h"

void stats_text(const trace_t *trace, const stats_t *stats, FILE *stream);
void stats_json(const trace_t *trace, const stats_t *stats, json_t *json);

#endif

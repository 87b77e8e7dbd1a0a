/* The columns of speed: thousands of ops a second or else work per op, and the ratio. */
#ifndef REPORT_SPEED_H
#define REPORT_SPEED_H

#include "base/table.h"
#include "judge/result.h"

const char *speed_heading(const result_t *result);
void add_speed(table_t *table, const result_t *result, double ops_per_second);
double timed_throughput(const result_t *result, double ops_per_second); /* NAN if metered */

const char *ratio_heading(const result_t *result);
void add_ratio(table_t *table, double ratio);

#endif

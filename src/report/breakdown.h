/* Where the heap went, after measure_breakdown. `only` is one trace, or NULL for the mean. */
#ifndef REPORT_BREAKDOWN_H
#define REPORT_BREAKDOWN_H

#include "base/table.h"
#include "judge/result.h"

extern const char *const PART_NAMES[PART_COUNT];

bool part_is_known(const job_result_t *trace, part_t part);
double part_share(const result_t *result, const job_result_t *only, part_t part); /* or NAN */

/* The first two end the row. */
void breakdown_headings(table_t *table);
void breakdown_cells(table_t *table, const result_t *result, const job_result_t *only);
void breakdown_print(const table_t *table, FILE *stream); /* with a title and a key */

#endif

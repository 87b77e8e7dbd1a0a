/* The table that --explain prints. */
#ifndef REPORT_EXPLANATION_H
#define REPORT_EXPLANATION_H

#include "diagnose/explain.h"

/* A line for each op. With `only_op` (from 1), that op's line alone, and then the heap. */
void report_explanation(const explanation_t *explanation, const trace_t *trace, size_t only_op,
                        FILE *stream);

#endif

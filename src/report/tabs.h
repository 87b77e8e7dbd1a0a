/* For -T: the table of traces, as scripts that were written for CMU's driver read it. */
#ifndef REPORT_TABS_H
#define REPORT_TABS_H

#include "judge/result.h"

void report_tabs(const result_t *result, FILE *stream);

#endif

/* Prints a line of a report that may hold an allocator's own text. */
#ifndef REPORT_LINE_H
#define REPORT_LINE_H

#include "base/table.h"
#include "base/text.h"

void report_line(FILE *stream, style_t style, const char *pattern, ...) PRINTF_LIKE(3);

#endif

/* Makes a trace from the log of another tool. */
#ifndef TRACE_IMPORT_H
#define TRACE_IMPORT_H

#include "trace/converter.h"

/* Reads a log of glibc's mtrace, or of valgrind --trace-malloc. */
bool import_log(converter_t *converter, FILE *log, const char *path);

#endif

/* Reads a trace file, in any of the formats that docs/traces.md describes. */
#ifndef TRACE_READ_H
#define TRACE_READ_H

#include "trace/trace.h"

/* Fails with "path:line: cause", leaving nothing to free. Oddities get a warning on stderr. */
bool trace_read(const char *path, trace_t *trace);

/* Whether the file starts as a trace does. It may still be a broken one, or in UTF-16. */
bool trace_is_plausible(const char *path);

#endif

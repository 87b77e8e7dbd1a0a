/* Seeded workloads for collectors. Each allocates many times what it keeps alive. */
#ifndef TRACE_WORKLOADS_H
#define TRACE_WORKLOADS_H

#include "base/text.h"
#include "trace/suite.h"

/* The named ones, or all if there are no names. A trace's peak_payload is its peak of live bytes.
 */
bool workloads_make(suite_t *suite, const strings_t *names, uint64_t seed);

#endif

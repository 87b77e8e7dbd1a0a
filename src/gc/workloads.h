/* Seeded workloads for collectors. Each allocates many times what it keeps alive. */
#ifndef GC_WORKLOADS_H
#define GC_WORKLOADS_H

#include "base/text.h"
#include "run/job.h"

typedef struct {
    workload_t *items;
    size_t count;
} workloads_t;

/* The named ones, or all if there are no names. */
bool workloads_make(workloads_t *workloads, const strings_t *names, uint64_t seed);

#endif

/* What speed is measured against: an allocator, or else a fixed throughput. */
#ifndef MEASURE_REFERENCE_H
#define MEASURE_REFERENCE_H

#include "compile/build.h"

typedef struct {
    allocator_t allocator; /* it has no name if there is only a throughput */
    build_t build;
    machine_t machine;
    double ops_per_second;
} reference_t;

/* `name` is as for --reference. */
bool reference_open(reference_t *reference, const char *name, const machine_t *machine);

#endif

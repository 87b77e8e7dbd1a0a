/* How measurements become a score, and a score a grade. */
#ifndef SETTINGS_SCORING_H
#define SETTINGS_SCORING_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { PRESET_LAB, PRESET_CSAPP, PRESET_CMU } preset_t;

/* CMU measures against an allocator of its own, which is well below libc. This is about as fast. */
#define CMU_REFERENCE "segregated"

typedef struct {
    bool check;      /* validity and utilization only: there is no score */
    bool libc;       /* libc is timed too, beside the reference */
    unsigned preset; /* a preset_t */
    const char *reference;
    uint64_t work_per_op, utilization_points;
    uint64_t correctness_points, performance_points;
} scoring_t;

#endif

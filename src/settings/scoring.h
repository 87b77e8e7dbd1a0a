/* How measurements become a score, and a score a grade. */
#ifndef SETTINGS_SCORING_H
#define SETTINGS_SCORING_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { PRESET_LAB, PRESET_CSAPP, PRESET_CMU } preset_t;

/* CMU measures against an allocator of its own, which is well below libc. This is about as fast. */
#define CMU_REFERENCE "segregated"

typedef enum { ON_FAILURE_ZERO, ON_FAILURE_PARTIAL } on_failure_t;

/* A measure earns nothing at `low`, and everything at `high`. */
typedef struct {
    double low, high;
} scale_t;

/* Reads "0.6:0.9" or "60%:90%". Fails with the cause. */
bool scale_read(const char *text, scale_t *range);

typedef struct {
    bool check;      /* validity and utilization only: there is no score */
    bool libc;       /* libc is timed too, beside the reference */
    unsigned preset; /* a preset_t */
    const char *reference;
    const char *utilization_range, *speed_range; /* NULL for the preset's */
    unsigned on_failure;                         /* an on_failure_t */
    uint64_t work_per_op, utilization_points;
    uint64_t correctness_points, performance_points;
} scoring_t;

static inline double full_marks(const scoring_t *scoring)
{
    return (double)(scoring->correctness_points + scoring->performance_points);
}

#endif

/* Speed by the clock. */
#ifndef MEASURE_CLOCK_H
#define MEASURE_CLOCK_H

#include "judge/result.h"
#include "measure/reference.h"

/* `libc` may be NULL; otherwise it is timed as well. */
bool measure_time(result_t *result, const reference_t *reference, const reference_t *libc);

#endif

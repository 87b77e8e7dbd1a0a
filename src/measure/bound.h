/* The work count is kept in the worker, and so can be forged. In an audit the clock bounds it. */
#ifndef MEASURE_BOUND_H
#define MEASURE_BOUND_H

#include "measure/clock.h"

/* Takes a result whose seconds are those of its work. It keeps them, and gets clock_seconds. */
bool bound_by_clock(result_t *result, const stopwatch_t *stopwatch, const reference_t *libc);

/* Whether the bound is so near that a quick timing is not enough to go by. */
bool bound_is_near(const result_t *result);

#endif

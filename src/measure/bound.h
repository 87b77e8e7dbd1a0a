/* The work count is kept in the worker, and so can be forged. In an audit the clock bounds it. */
#ifndef MEASURE_BOUND_H
#define MEASURE_BOUND_H

#include "measure/clock.h"

enum { BOUND_POINTS = 8 }; /* by which the meter's speed points may exceed the clock's */

/* Takes a result whose seconds are those of its work. It keeps them, and may get a bound. */
bool bound_by_clock(result_t *result, const stopwatch_t *stopwatch, const reference_t *libc);

#endif

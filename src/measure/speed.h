/* Finds the speed of each trace that passed, and the reference's, by the clock or by the meter. */
#ifndef MEASURE_SPEED_H
#define MEASURE_SPEED_H

#include "judge/result.h"

/* It times one allocator at a time, whatever thread calls it. A progress step for each trace. */
bool measure_speed(result_t *result);

#endif

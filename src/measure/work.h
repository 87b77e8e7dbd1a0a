/* Speed by the work meter. */
#ifndef MEASURE_WORK_H
#define MEASURE_WORK_H

#include "judge/result.h"
#include "measure/reference.h"

bool measure_work(result_t *result, const reference_t *reference);

#endif

/* A timed pass could skip its reallocs' copies unseen. So it is given no less time than they take.
 */
#ifndef MEASURE_COPIES_H
#define MEASURE_COPIES_H

#include "judge/result.h"

/* Takes a trace that has been audited. */
double least_copying_seconds(const job_result_t *trace);

#endif

/*
 * A timed pass has empty payloads, so a realloc could skip its copy unseen. The same copies are
 * therefore timed on their own, and no pass is believed to be quicker.
 */
#ifndef MEASURE_COPIES_H
#define MEASURE_COPIES_H

#include "judge/result.h"

/* Where the audit saw each block, from the heap's first page. NULL if no realloc moved one. */
uint64_t *offsets_to_copy(const job_result_t *trace);

#endif

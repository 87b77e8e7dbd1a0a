/* Warns of the failure that a valid allocator was spared: at 64 bits, or with strict bounds. */
#ifndef PIPELINE_STRICTER_H
#define PIPELINE_STRICTER_H

#include "judge/result.h"

bool warn_of_stricter_rules(result_t *result, size_t threads);

#endif

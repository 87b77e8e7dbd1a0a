/* Lets the driver walk the heap of an allocator that has no mm_walk. */
#ifndef LAYOUT_INFER_H
#define LAYOUT_INFER_H

#include "judge/result.h"

/* Sets the result's format and its line of description, unless there is an mm_walk. */
bool infer_layout(result_t *result);

#endif

/* The built-in allocators on the course's traces, to set beside the class. */
#ifndef GRADEBOOK_BUILT_INS_H
#define GRADEBOOK_BUILT_INS_H

#include "course/grading.h"
#include "judge/result.h"

typedef struct {
    machine_t machine;
    allocator_t *allocators;
    result_t *results; /* with their placements */
    size_t count;
} built_ins_t;

/* */
bool built_ins_evaluate(built_ins_t *built_ins, const grading_t *grading, bool with_speed);

void built_ins_digest(digest_t *digest); /* of their sources */

#endif

/* From a student's uploads to an allocator that can be judged. */
#ifndef COURSE_SUBMISSION_H
#define COURSE_SUBMISSION_H

#include "course/mark.h"
#include "roster/roster.h"
#include "source/allocator.h"

/*
 * Leaves the allocator unopened, and says why in the mark, if there is nothing to judge. `folder`
 * is the student's own among the results. Fails only if that cannot be written.
 */
bool submission_open(const student_t *student, const char *folder, bool confined,
                     allocator_t *allocator, mark_t *mark);

#endif

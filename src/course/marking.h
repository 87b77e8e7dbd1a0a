/* Grading one student, into a folder of results. */
#ifndef COURSE_MARKING_H
#define COURSE_MARKING_H

#include "course/grading.h"
#include "course/mark.h"
#include "roster/roster.h"

/* Fails only if the results cannot be written. Free the mark either way. */
bool mark_student(const grading_t *grading, const student_t *student, mark_t *mark);

#endif

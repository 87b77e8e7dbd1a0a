/* The whole class at a glance. `marks` has one for each student of the roster. */
#ifndef COURSE_GRADEBOOK_H
#define COURSE_GRADEBOOK_H

#include "course/grading.h"
#include "course/mark.h"
#include "roster/roster.h"

/* Writes it among the results. An old one that holds anything more is kept as a copy. */
bool gradebook_write(const grading_t *grading, const roster_t *roster, const mark_t *marks);

/* The distribution of grades, the most common failures, and what needs a person's eye. */
void gradebook_summarize(const grading_t *grading, const roster_t *roster, const mark_t *marks,
                         FILE *stream);

#endif

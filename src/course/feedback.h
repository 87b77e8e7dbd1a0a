/* What a student is told. */
#ifndef COURSE_FEEDBACK_H
#define COURSE_FEEDBACK_H

#include "course/mark.h"
#include "judge/result.h"
#include "roster/roster.h"
#include "settings/settings.h"

/* Writes result.json and feedback.txt. What staff have added to the latter is kept. */
bool feedback_write(const char *folder, const student_t *student, const mark_t *mark,
                    const settings_t *settings);

/* Prints what the platform in the settings reads. */
void feedback_for_platform(const student_t *student, const mark_t *mark, const grading_t *grading,
                           FILE *stream);

#endif

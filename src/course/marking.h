/* Grading one student, into a folder of results. */
#ifndef COURSE_MARKING_H
#define COURSE_MARKING_H

#include "course/mark.h"
#include "course/roster.h"
#include "judge/result.h"

/* What is the same for the whole class. */
typedef struct {
    const settings_t *settings;
    const suite_t *suite;
    digest_t identity; /* of all that a result depends on, but the submission */
} exam_t;

/* Fails if this machine cannot grade: an allocator that is known to be right must pass. */
bool exam_open(exam_t *exam, const settings_t *settings, const suite_t *suite);

/* Fails only if the results cannot be written. Free the mark either way. */
bool mark_student(const exam_t *exam, const student_t *student, mark_t *mark);

/* ---- feedback.c ---- */

/* Writes result.json and feedback.txt. `result` has no allocator if there was nothing to judge. */
bool feedback_write(const char *folder, const student_t *student, const mark_t *mark,
                    const result_t *result);

/* Prints what the platform in the settings reads. */
void feedback_for_platform(const mark_t *mark, const result_t *result, FILE *stream);

#endif

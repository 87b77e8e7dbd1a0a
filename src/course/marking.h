/* One student, from the uploads to a row of the gradebook and a folder of results. */
#ifndef COURSE_MARKING_H
#define COURSE_MARKING_H

#include "course/mark.h"

typedef enum {
    JUDGE_IF_CHANGED,
    JUDGE_AFRESH,
    JUDGE_NEVER /* an earlier result stands, even if it is out of date */
} judging_t;

/* For one with uploads. The mark starts as zeros. Fails only if the results cannot be written. */
bool mark_student(const grading_t *grading, const student_t *student, judging_t judging,
                  mark_t *mark);

bool mark_absent(const grading_t *grading, const student_t *student, mark_t *mark);

/* Gives a member of a group or a team the sender's result, without the sender's adjustment. */
bool mark_partner(const grading_t *grading, const student_t *student, mark_t *mark,
                  const student_t *sender, const mark_t *senders);

#endif

/*
 * A student's results end with a stamp: the fingerprint of all that they came from, and the row.
 * It is removed first and written last, so results without one are made again.
 */
#ifndef COURSE_STAMP_H
#define COURSE_STAMP_H

#include "course/grading.h"
#include "course/mark.h"
#include "judge/result.h"
#include "roster/roster.h"

/* Of the settings and traces, the student, and what the row says before the allocator is judged. */
digest_t stamp_key(const grading_t *grading, const student_t *student, const mark_t *mark);

/* Whether the folder has results that judging would only repeat. If so, fills in the mark. */
bool stamp_recall(const char *folder, digest_t key, const machine_t *machine,
                  const allocator_t *allocator, mark_t *mark);

bool stamp_write(const char *folder, digest_t key, const result_t *result, const mark_t *mark);

/* Also removes the drafts that a killed run may have left. */
bool stamp_remove(const char *folder);

#endif

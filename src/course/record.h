/*
 * All that judging found out about a submission, before any points are given. It is kept beside the
 * student's results, under a seal over all that it came from. So a run that changes only the
 * points, or nothing, need not judge again.
 */
#ifndef COURSE_RECORD_H
#define COURSE_RECORD_H

#include "course/grading.h"
#include "judge/result.h"

typedef struct {
    result_t figures;         /* with no allocator: only what score() reads */
    char *report;             /* up to its conclusion */
    char *json;               /* the members of result.json that need no points */
    fingerprint_t placements; /* empty if it passed no trace */
} record_t;

/* Takes an evaluated result, whose hidden traces have been concealed. */
record_t *record_of(const grading_t *grading, const result_t *result);

record_t *record_copy(const grading_t *grading, const record_t *record);

bool record_write(const char *folder, const grading_t *grading, const record_t *record,
                  const allocator_t *allocator);

/* NULL if the folder has none for these traces. It is `current` if judging would only repeat it. */
record_t *record_read(const char *folder, const grading_t *grading, const allocator_t *allocator,
                      bool *current);

bool record_exists(const char *folder);

/* Also removes the drafts that a killed run may have left. */
bool record_remove(const char *folder);

#endif

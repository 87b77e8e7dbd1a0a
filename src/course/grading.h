/* What is the same for a whole class. */
#ifndef COURSE_GRADING_H
#define COURSE_GRADING_H

#include "base/digest.h"
#include "judge/result.h"
#include "settings/settings.h"
#include "trace/suite.h"

typedef struct {
    const settings_t *settings;
    const suite_t *suite;
    digest_t identity; /* of all that a result depends on, but the submission and its builds */
} grading_t;

/* Fails unless an allocator that is known to be right passes, on this machine and its settings. */
bool machine_can_grade(const settings_t *settings);

/* Where 32-bit programs could run, a file that might need them must not fail for want of them. */
bool had_every_chance(const result_t *result);

/* Fails likewise, and also if the course's macros or a missing protection rule grading out. */
bool grading_open(grading_t *grading, const settings_t *settings, const suite_t *suite);

#endif

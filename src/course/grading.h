/* What is the same for a whole class. */
#ifndef COURSE_GRADING_H
#define COURSE_GRADING_H

#include "base/digest.h"
#include "settings/settings.h"
#include "trace/suite.h"

typedef struct {
    const settings_t *settings;
    const suite_t *suite;
    digest_t identity; /* of all that a result depends on, but the submission and its builds */
} grading_t;

/* Fails if this machine cannot grade: an allocator that is known to be right must pass. */
bool grading_open(grading_t *grading, const settings_t *settings, const suite_t *suite);

#endif

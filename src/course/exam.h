/* What is the same for a whole class. */
#ifndef COURSE_EXAM_H
#define COURSE_EXAM_H

#include "base/digest.h"
#include "settings/settings.h"
#include "trace/suite.h"

typedef struct {
    const settings_t *settings;
    const suite_t *suite;
    digest_t identity; /* of all that a result depends on, but the submission and its builds */
} exam_t;

/* Fails if this machine cannot grade: an allocator that is known to be right must pass. */
bool exam_open(exam_t *exam, const settings_t *settings, const suite_t *suite);

#endif

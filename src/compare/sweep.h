/* Options with comma lists, as `mdriver compare` takes them, and all their combinations. */
#ifndef COMPARE_SWEEP_H
#define COMPARE_SWEEP_H

#include "settings/settings.h"

enum { SWEEP_LIMIT = 2000 };

/* One option, or one macro of --define, with the values that it was given. */
typedef struct {
    const setting_t *setting;
    char *macro; /* NULL unless it is a --define */
    strings_t values;
} axis_t;

typedef struct {
    axis_t *axes;
    size_t count;
    size_t combinations;
} sweep_t;

/* */
bool sweep_make(sweep_t *sweep, const assignments_t *typed);

/* The value that an axis has in a combination. The last axis changes fastest. */
const char *sweep_value(const sweep_t *sweep, size_t combination, size_t axis);

#endif

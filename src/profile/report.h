/* A profile, on one screen or as JSON. */
#ifndef PROFILE_REPORT_H
#define PROFILE_REPORT_H

#include "base/json.h"
#include "profile/profile.h"

/* With `everything`, no line or finding is left out for being small. */
void profile_text(const profile_t *profile, const result_t *result, bool everything, FILE *stream);

/* The members that it adds to those of the result. */
void profile_json(const profile_t *profile, const result_t *result, json_t *json);

#endif

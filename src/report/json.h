/* A scored result, for programs. docs/scoring.md lists the keys. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include "base/json.h"
#include "judge/result.h"
#include "settings/settings.h"

enum { RESULT_FORMAT = 1 };

/* The members of the result's object, which the caller opens and closes. */
void report_json(const result_t *result, const settings_t *settings, json_t *json);

/* Its two halves: what depends on the course's points and ranges, and what does not. */
void report_json_points(const result_t *result, const settings_t *settings, json_t *json);
void report_json_findings(const result_t *result, json_t *json);

void report_json_failure(const job_result_t *result, json_t *json); /* the member "error" */

#endif

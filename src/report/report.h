/* A scored result, for people and for programs. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/json.h"
#include "judge/result.h"

/* The table, the failures, and last the lines that scripts read. */
void report_text(const result_t *result, FILE *stream);

/* Each failure, and what the allocator printed. */
void report_failures(const result_t *result, FILE *stream);

/* The members of the result's object, which the caller opens and closes. */
void report_json(const result_t *result, json_t *json);

#endif

/* The cause of a failure, and the bugs that pass, for people. */
#ifndef REPORT_STORY_H
#define REPORT_STORY_H

#include "judge/result.h"

/* Prints the result's story, which must have one, up to where its symptom is to follow. */
void report_story(const result_t *result, FILE *stream);

/* After the symptom: a line on each failure that the story does not account for. */
void report_other_failures(const result_t *result, FILE *stream);

/* The warnings, each line of code once. */
void report_warnings(const result_t *result, FILE *stream);

#endif

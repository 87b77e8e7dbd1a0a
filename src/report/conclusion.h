/* The end of a report: all that depends on the course's points and ranges. */
#ifndef REPORT_CONCLUSION_H
#define REPORT_CONCLUSION_H

#include "judge/result.h"
#include "settings/settings.h"

void report_conclusion(const result_t *result, const settings_t *settings, FILE *stream);

/* The line that Autolab reads. A figure that is NAN counts as 0. */
void report_autolab(const result_t *result, const char *problem, FILE *stream);

/* The line that gives the problem no score. Autolab records a 0 if it finds no line at all. */
void report_autolab_no_score(const char *problem, FILE *stream);

#endif

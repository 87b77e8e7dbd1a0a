/* Traces that students never see, made from the instructor's secret. */
#ifndef COURSE_HIDDEN_H
#define COURSE_HIDDEN_H

#include "judge/result.h"
#include "settings/settings.h"

/* Adds a trace for each shape in --hidden. Fails if one would not fit in the heap. */
bool hidden_add_traces(suite_t *suite, const course_options_t *course, uint64_t heap_limit);

/* Writes them at the top of the results, as hidden-1.rep and so on, for the instructor's own runs.
 */
bool hidden_write_traces(const suite_t *suite, const char *results);

/* Forgets all about failures on them but the verdict and the place in the student's own code. */
void hidden_conceal(result_t *result);

#endif

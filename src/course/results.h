/* The folder that `grade` writes: claiming it, and keeping its old gradebooks. */
#ifndef COURSE_RESULTS_H
#define COURSE_RESULTS_H

#include "base/text.h"
#include "roster/old_results.h"

/*
 * Makes the folder, and keeps other runs out until this process ends. With `part`, the names of
 * some students' folders, it keeps out only the runs that need one of those.
 */
bool results_lock(const char *folder, const strings_t *part);

/* The path of the first stem-N.extension that is not in the folder yet. */
char *results_unused_name(const char *folder, const char *stem, const char *extension);

/*
 * Replaces the gradebook with `text`, whose rows are for the students that `rows` stand for. First
 * copies the old one, and says so, if it was edited or has a row that the new one lacks.
 */
bool results_replace_gradebook(const char *folder, const char *text, const strings_t *rows);

#endif

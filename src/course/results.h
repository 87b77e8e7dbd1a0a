/* The folder that `grade` writes: claiming it, knowing it again, and keeping its old gradebooks. */
#ifndef COURSE_RESULTS_H
#define COURSE_RESULTS_H

#include "base/text.h"

#define GRADEBOOK "gradebook.csv"

/*
 * Makes the folder, and keeps other runs out until this process ends. With `part`, the names of
 * some students' folders, it keeps out only the runs that need one of those.
 */
bool results_lock(const char *folder, const strings_t *part);

/* Whether `grade` wrote this folder, and it holds nobody's work. */
bool is_results_folder(const char *folder);

/*
 * Replaces the gradebook with `text`, whose rows are for the students that `rows` stand for. First
 * copies the old one, and says so, if it was edited or has a row that the new one lacks.
 */
bool results_replace_gradebook(const char *folder, const char *text, const strings_t *rows);

#endif

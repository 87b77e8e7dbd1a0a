/* The results of an earlier run, which may lie within a download. */
#ifndef ROSTER_OLD_RESULTS_H
#define ROSTER_OLD_RESULTS_H

#include <stdbool.h>

#define GRADEBOOK "gradebook.csv"
#define UPLOAD "upload.csv"
#define SIMILAR "similar.csv"
#define SOURCES_FOLDER "sources"
#define MOODLE_FOLDER "moodle-feedback"
#define RESULTS_FOLDERS SOURCES_FOLDER "|" MOODLE_FOLDER /* that are no student's */
#define RESULTS_LOCK ".mdriver-lock"

/* Whether `grade` wrote this folder, and it holds nobody's work. */
bool is_results_folder(const char *folder);

#endif

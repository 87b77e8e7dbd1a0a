/* The results of an earlier run, which may lie within a download. */
#ifndef ROSTER_OLD_RESULTS_H
#define ROSTER_OLD_RESULTS_H

#include <stdbool.h>

#define GRADEBOOK "gradebook.csv"
#define FEEDBACK_AS_WRITTEN                                                                        \
    ".feedback" /* a copy of what we wrote, to tell what others have added */
#define UPLOAD "upload.csv"
#define SIMILAR "similar.csv"
#define MOODLE_FOLDER "moodle-feedback"
#define RESULTS_LOCK ".mdriver-lock"

/* Whether `grade` wrote this folder, and it holds nobody's work. */
bool is_results_folder(const char *folder);

#endif

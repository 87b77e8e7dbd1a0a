/*
 * The folder that `grade` writes. People work in it too, so a file there is replaced only if it is
 * still what `grade` wrote. Any other is first set aside, as gradebook-1.csv or source-1/mm.c.
 *
 * `folder` is the top of the results or a student's folder, and `name` a path within that.
 */
#ifndef COURSE_RESULTS_H
#define COURSE_RESULTS_H

#include "base/text.h"

#define FEEDBACK "feedback.txt"
#define UPLOAD "upload.csv"
#define SIMILAR "similar.csv"
#define MOODLE_FEEDBACK "moodle-feedback.zip"

/*
 * Makes the folder, and keeps other runs out until this process ends. With `part`, the names of
 * some students' folders, it keeps out only the runs that need one of those.
 */
bool results_lock(const char *folder, const strings_t *part);

/* What tells one assignment from another. None is NULL. */
typedef struct {
    const char *course;   /* the course file's name, or empty */
    const char *download; /* its real path */
    const char *settings; /* a fingerprint of the traces and the settings that grades depend on */
} assignment_id_t;

/* Records whose the results are. Unless `forced`, it fails if they are another assignment's. */
bool results_claim(const char *folder, const assignment_id_t *assignment, bool forced);

bool results_write(const char *folder, const char *name, const void *bytes, size_t size);

/* The same, but it leaves a person's edits in place for as long as we have nothing new to write. */
bool results_update(const char *folder, const char *name, const void *bytes, size_t size);

/* Removes the file if it is as we wrote it, and leaves any other. */
bool results_withdraw(const char *folder, const char *name);

/* Gives the file, if there is one, the first free number, and says so with the `reason`. */
bool results_set_aside(const char *folder, const char *name, const char *reason);

#endif

/* A course file: `key = value` lines, whose keys are the flags' names. See docs/instructors.md. */
#ifndef SETTINGS_COURSE_H
#define SETTINGS_COURSE_H

#include "settings/settings.h"

#define COURSE_FILE "course.conf" /* in the current folder, it needs no --course */

/* Fails with "path:line: cause". Paths come out as seen from the current folder. */
bool course_parse(const char *path, const char *text, size_t size, assignments_t *list);
bool course_read(const char *path, assignments_t *list);

/*
 * Puts what the course file has for `command` before the options that were typed, which win.
 * With `own_traces`, the command line names traces in place of the course's.
 */
bool course_apply(assignments_t *typed, unsigned command, bool own_traces);

#endif

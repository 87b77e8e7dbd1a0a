/*
 * A course: the kit that students get, and the way from a bulk download to the platform's upload.
 *
 *     class.c                  takes a class through all of the following
 *     names.c, download.c      the download's entries, and whose each one is
 *     sheet.c, roster.c        the platform's list of the class, and who is who
 *     adjustments.c            the instructor's own word
 *     choice.c                 which of a student's files counts
 *     grading.c, marking.c     the hidden traces; one student's result, which record.c keeps
 *     feedback.c, results.c    what a student is told; the folder that holds it
 *     gradebook.c, summary.c   gradebook.csv and upload.csv; what is printed at the end
 *     likeness.c, leads.c      how alike two allocators are; similar.csv
 *     chart.c                  the class's chart
 *     kit.c                    handouts and packages, from the templates in kit/
 *
 * The way in is grade_class(). Nothing here guesses. What cannot be known gets no grade, and the
 * instructor settles it in the adjustments.
 */
#ifndef GRADE_H
#define GRADE_H

#include "judge/judge.h"

/* ---- class.c ---- */

/* Grades the students in the folder `download` on these traces, into the folder that -o names. */
bool grade_class(const char *download, const settings_t *settings, suite_t *suite);

/* ---- grading.c ---- */

/* Gives the text of --secret, or NULL if there is none. It may be a pipe, so call this once. */
bool secret_read(const course_options_t *course, const char **secret);

/* Adds one for each shape in --hidden, and then those of --hidden-traces. All must fit the heap. */
bool hidden_add_traces(suite_t *suite, const course_options_t *course, const char *secret,
                       uint64_t heap_limit);

/* Fails unless an allocator that is known to be right passes, on this machine and its settings. */
bool machine_can_grade(const settings_t *settings);

/* Where 32-bit programs could run, a file that might need them must not fail for want of them. */
bool had_every_chance(const result_t *result);

/* ---- kit.c ---- */

/* A copy of the lab that builds on its own, with a course's traces and settings and no solution. */
typedef struct {
    const assignments_t *assignments;
    const settings_t *settings;
    const suite_t *suite;
    const char *reference; /* in Kops, in place of the one in the settings; or NULL */
    unsigned budget;       /* seconds, likewise; or 0 */
} kit_t;

/* Each appears whole or not at all. */
bool kit_write_handout(const kit_t *kit, const char *folder);
bool kit_write_gradescope(const kit_t *kit, const char *zip);
bool kit_write_autolab(const kit_t *kit, const char *folder);
bool kit_write_prairielearn(const kit_t *kit, const char *folder);

#endif

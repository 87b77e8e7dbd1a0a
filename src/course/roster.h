/* Who handed in what: from the entries of a bulk download to a list of students. */
#ifndef COURSE_ROSTER_H
#define COURSE_ROSTER_H

#include "base/text.h"
#include "course/names.h"

/* One entry of the download. */
typedef struct {
    char *path;
    bool is_folder;
    upload_name_t name;
} upload_t;

typedef struct {
    char *name, *id;
    char *folder; /* a name for its results that no other student has, in any letter case */
    upload_t *uploads;
    size_t upload_count;
} student_t;

typedef struct {
    student_t *students; /* in the order of the entries' names */
    size_t count;
    strings_t ignored; /* entries that are nobody's */
} roster_t;

/* `skipped` is the folder for results, which may lie within. Free the roster either way. */
bool roster_read(roster_t *roster, const char *folder, const char *skipped);
void roster_of_one(roster_t *roster, const char *folder); /* the folder is one student's */
void roster_free(roster_t *roster);

/* Adds the name and then the id of each who is listed for `entry`. In submitters.c. */
void gradescope_submitters(const char *metadata, const char *entry, strings_t *found);

/* ---- choice.c: which of a student's files counts ---- */

typedef struct {
    const upload_t *upload; /* the one that holds it; NULL if there is no C file */
    char *path;
    char *note; /* what was passed over, and why; may be NULL */
} choice_t;

choice_t choose_file(const student_t *student);

/* Copies a student's loose files into `folder`, under their own names, the chosen one as mm.c. */
bool gather_files(const student_t *student, const choice_t *choice, const char *folder);

#endif

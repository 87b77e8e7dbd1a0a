/* Who handed in what: from the entries of a bulk download to a list of students. */
#ifndef COURSE_ROSTER_H
#define COURSE_ROSTER_H

#include "base/text.h"
#include "course/names.h"

#define METADATA "submission_metadata.yml"

/* One entry of the download, for one student. */
typedef struct {
    char *path;
    char *shown; /* the path within the download */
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
    strings_t ignored;  /* entries that are nobody's */
    strings_t wrappers; /* folders that hold students */
} roster_t;

/*
 * `results` is the folder for results, which need not exist yet. It may lie within the download,
 * but not among a student's files. Free the roster either way.
 */
bool roster_read(roster_t *roster, const char *folder, const char *results);
void roster_of_one(roster_t *roster, const char *folder); /* the folder is one student's */
void roster_free(roster_t *roster);

/* ---- download.c: the entries that are somebody's ---- */

typedef struct {
    upload_t *uploads;
    size_t count;
    strings_t ignored, wrappers;
} download_t;

/* The caller owns all that it gathers, even if it fails. */
bool download_read(download_t *download, const char *folder, const char *results);

/* ---- wrapper.c ---- */

/* Whether it holds students. That takes less proof if it is `alone` in the download. */
bool is_wrapping_folder(const char *folder, bool alone);
bool is_handin_folder(const char *folder); /* Autolab's email/, which holds version_mm.c */

/* ---- submitters.c ---- */

/* Adds the name and then the id, or else the email, of each who is listed for `entry`. */
void gradescope_submitters(const char *metadata, const char *entry, strings_t *found);

/* ---- choice.c: which of a student's files counts ---- */

typedef struct {
    const upload_t *upload; /* the one that holds it; NULL if there is no C file */
    char *path, *shown;
    char *note;  /* what was passed over, and why; may be NULL */
    bool unseen; /* part of the student's folder could not be read */
} choice_t;

choice_t choose_file(const student_t *student);

/* Whether a loose upload goes beside the chosen file: it is the latest C file or header so named.
 */
bool is_helper(const student_t *student, const choice_t *choice, const upload_t *upload);

#endif

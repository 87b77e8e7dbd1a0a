/* Who handed in what: from the entries of a bulk download to a list of students. */
#ifndef ROSTER_ROSTER_H
#define ROSTER_ROSTER_H

#include "base/text.h"
#include "roster/download.h"
#include "roster/sheet.h"

typedef struct {
    char *name, *id;
    char *folder; /* a name for its results that no other student has, in any letter case */
    upload_t *uploads;
    size_t upload_count;    /* 0 for one who is on the sheet, and sent nothing */
    strings_t too_late;     /* uploads that were set aside */
    const person_t *person; /* on the sheet; or NULL */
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

/* Adds a student who sent nothing. */
student_t *roster_add(roster_t *roster, const char *name, const char *id);

/* Of each student who has work that was on time, sets the late uploads aside. */
void roster_keep_on_time(roster_t *roster);

void roster_free(roster_t *roster);

#endif

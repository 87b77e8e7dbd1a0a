/* What --roster names: the platform's own list of the class, into which the grades go back. */
#ifndef ROSTER_SHEET_H
#define ROSTER_SHEET_H

#include "base/csv.h"

typedef enum { SHEET_PLAIN, SHEET_CANVAS, SHEET_MOODLE } sheet_kind_t;

typedef struct {
    size_t row; /* in the CSV */
    char *name, *id;
    strings_t aliases; /* other ids, logins and emails */
} person_t;

typedef struct {
    sheet_kind_t kind;
    csv_t csv;
    size_t grade_column; /* of a platform's */
    size_t last_kept;    /* the columns up to this one go back too */
    double full_marks;   /* on the platform; NAN if it does not say */
    person_t *people;
    size_t count;
} sheet_t;

/* `column` is --roster-column, or NULL. Free the sheet either way. */
bool sheet_read(sheet_t *sheet, const char *path, const char *column);
void sheet_free(sheet_t *sheet);

#endif

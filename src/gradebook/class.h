/* A class that is being graded. */
#ifndef GRADEBOOK_CLASS_H
#define GRADEBOOK_CLASS_H

#include "course/mark.h"
#include "roster/roster.h"

typedef struct {
    grading_t grading;
    roster_t roster;
    mark_t *marks; /* one for each student of the roster */
    sheet_t sheet; /* empty without --roster */
    adjustments_t adjustments;
    strings_t
        graded_before; /* the ids on the sheet of those whose own upload an earlier run graded */
    size_t only;       /* the student whom --only names, or NOBODY */
} class_t;

#endif

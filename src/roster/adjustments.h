/* The instructor's own word on a grade, from the file that --adjustments names. */
#ifndef ROSTER_ADJUSTMENTS_H
#define ROSTER_ADJUSTMENTS_H

#include "roster/roster.h"

typedef struct {
    bool adds, sets;
    double points, grade; /* the points are added to the grade, whoever gave that */
    char *comment;        /* or NULL */
} adjustment_t;

/* `adjustments` has one for each student, and starts as zeros. Fails with "path:line: cause". */
bool adjustments_read(const char *path, const roster_t *roster, adjustment_t *adjustments);

/* `earned` may be NAN, for none. The result is never below 0. */
double adjusted_grade(const adjustment_t *adjustment, double earned);

#endif

/* Fills in a student's row of the gradebook. */
#include "course/mark.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

void mark_set_status(mark_t *mark, const char *status, double grade)
{
    snprintf(mark->status, sizeof mark->status, "%s", status);
    mark->passes = mark->score = mark->grade = grade;
    mark->bits = mark->utilization = mark->speed_ratio = NAN;
}

void mark_add_note(mark_t *mark, const char *note)
{
    text_append(&mark->note, "%s%s", mark->note ? "; " : "", note);
}

void mark_set_bounded(mark_t *mark)
{
    mark->bounded = true;
    mark_add_note(mark, "the clock bounds its speed points");
}

void mark_free(mark_t *mark)
{
    free(mark->file);
    free(mark->note);
}

/* Fills in a student's row of the gradebook. */
#include "course/mark.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/score.h"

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

void mark_take_record(mark_t *mark, record_t *record)
{
    result_t *figures = &record->figures;
    const job_result_t *failure = first_failure(figures);

    score(figures);
    mark_set_status(mark, verdict_name(failure ? failure->verdict : VERDICT_VALID), figures->grade);
    mark->record = record;
    mark->passes = (double)figures->passes;
    mark->bits = figures->build.bits;
    mark->utilization = figures->utilization;
    mark->speed_ratio = figures->speed_ratio;
    mark->score = figures->score;
    mark->bounded = figures->is_bounded;
    if (mark->bounded)
        mark_add_note(mark, "the clock bounds its speed points");
}

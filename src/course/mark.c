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

/* Points may be given to one who sent nothing, but cannot stand in for a grade still to come. */
void mark_adjust(mark_t *mark)
{
    bool starts_at_zero = text_equal(mark->status, "missing") && mark->adjustment.points > 0;

    mark->earned = mark->grade;
    mark->grade = adjusted_grade(&mark->adjustment, starts_at_zero ? 0 : mark->earned);
}

void mark_free(mark_t *mark)
{
    free(mark->file);
    free(mark->note);
    free(mark->adjustment.comment);
    strings_free(&mark->team);
    if (!mark->is_partner)
        record_free(mark->record);
}

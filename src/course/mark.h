/* One student's row of the gradebook. */
#ifndef COURSE_MARK_H
#define COURSE_MARK_H

#include "course/record.h"
#include "roster/roster.h"

/* The machine's fault: there is no grade, and the next run tries again. */
#define STATUS_ERROR "error"

#define STATUS_EMPTY "empty"
#define STATUS_HELD "held" /* the instructor must say which file counts */
#define STATUS_MISSING "missing"
#define STATUS_UNREADABLE "unreadable"
#define STATUS_UNGRADED "ungraded" /* --only left it out, and it has no earlier result */

/* A figure that was not measured is NAN. */
typedef struct {
    char status[24]; /* a verdict, or one of the above */
    double passes, bits, utilization, speed_ratio, score, grade;
    double earned;    /* the grade before the adjustment */
    record_t *record; /* NULL if nothing was judged. A partner's is borrowed */
    bool is_partner;
    strings_t team;      /* the ids that its file gives */
    bool bounded;        /* the clock, and not the work meter, set its speed points */
    strings_t options;   /* the files that could be graded, if it is held */
    bool is_only_c_file; /* that is why it was chosen */
    bool is_doubted;     /* it has no upload, but may be owed a team's grade */
    lateness_t lateness;
    bool reused;       /* it is from an earlier run */
    bool is_stale;     /* so it is, though the file or the settings have changed: --only left it */
    char *file, *note; /* may be NULL */
} mark_t;

/* For a row with no result, `grade` stands for the traces passed and the score too. */
void mark_set_status(mark_t *mark, const char *status, double grade);
void mark_add_note(mark_t *mark, const char *note);

/* Scores the record, which the mark then holds, and takes its figures. */
void mark_take_record(mark_t *mark, record_t *record);

#endif

/* One student's row of the gradebook. */
#ifndef COURSE_MARK_H
#define COURSE_MARK_H

#include <stdbool.h>

/* The machine's fault: there is no grade, and the next run tries again. */
#define STATUS_ERROR "error"

/* A figure that was not measured is NAN. */
typedef struct {
    char status[24]; /* a verdict, "missing", "empty", "unreadable" or STATUS_ERROR */
    double passes, bits, utilization, speed_ratio, score, grade;
    bool bounded;      /* the clock, and not the work meter, set its speed points */
    bool late, reused; /* reused: it is from an earlier run */
    char *file, *note; /* may be NULL */
} mark_t;

/* For a row with no result, `grade` stands for the traces passed and the score too. */
void mark_set_status(mark_t *mark, const char *status, double grade);
void mark_add_note(mark_t *mark, const char *note);
void mark_set_bounded(mark_t *mark);
void mark_free(mark_t *mark);

#endif

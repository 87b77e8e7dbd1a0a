/* Which of a student's files counts. */
#ifndef ROSTER_GRADED_FILE_H
#define ROSTER_GRADED_FILE_H

#include "roster/roster.h"

typedef struct {
    const upload_t *upload; /* the one that holds it; NULL if there is no C file */
    char *path, *shown;
    char *note;  /* what was passed over, and why; may be NULL */
    bool unseen; /* part of the student's folder could not be read */
} graded_file_t;

graded_file_t find_graded_file(const student_t *student);

/* Whether a loose upload goes beside the graded file: it is the latest .c or .h of its name. */
bool is_helper(const student_t *student, const graded_file_t *graded, const upload_t *upload);

#endif

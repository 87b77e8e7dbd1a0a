/* The files that go back to the platform: upload.csv and, for Moodle, the feedback. */
#ifndef GRADEBOOK_UPLOAD_H
#define GRADEBOOK_UPLOAD_H

#include "gradebook/class.h"

/* The sheet's ids of those whose own uploads have been graded into this folder of results. */
strings_t upload_history(const char *results);

/* The class must have a sheet. */
bool upload_write(const class_t *class);

/* How many grades go back, each that would replace another, and each that is kept from it. */
void upload_describe(const class_t *class, FILE *stream);

#endif

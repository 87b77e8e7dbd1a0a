/* The files that go back to the platform: upload.csv and, for Moodle, the feedback. */
#ifndef GRADEBOOK_UPLOAD_H
#define GRADEBOOK_UPLOAD_H

#include "gradebook/class.h"

/* The class must have a sheet. */
bool upload_write(const class_t *class);

#endif

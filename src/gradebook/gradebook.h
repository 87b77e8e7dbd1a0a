/* A row for each student. */
#ifndef GRADEBOOK_GRADEBOOK_H
#define GRADEBOOK_GRADEBOOK_H

#include "gradebook/class.h"

/* Writes it among the results. An old one is set aside if it has any other grade. */
bool gradebook_write(const class_t *class);

/* Whether the one that an earlier run left in this folder was made with adjustments. */
bool gradebook_is_adjusted(const char *folder);

#endif

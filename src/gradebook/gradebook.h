/* A row for each student. */
#ifndef GRADEBOOK_GRADEBOOK_H
#define GRADEBOOK_GRADEBOOK_H

#include "gradebook/class.h"

/* Writes it among the results. An old one that holds anything more is kept as a copy. */
bool gradebook_write(const class_t *class);

#endif

/* Writes similar.csv: the groups of submissions that place every block alike. */
#ifndef GRADEBOOK_LEADS_H
#define GRADEBOOK_LEADS_H

#include "gradebook/class.h"

/* Sets `groups` to how many there are. */
bool leads_write(const class_t *class, size_t *groups);

#endif

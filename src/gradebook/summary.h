/* The whole class at a glance. */
#ifndef GRADEBOOK_SUMMARY_H
#define GRADEBOOK_SUMMARY_H

#include "gradebook/class.h"

/* The grades, each trace's figures, the most common failures, and what needs a person's eye. */
void summary_print(const class_t *class, FILE *stream);

#endif

/* The whole class at a glance. */
#ifndef GRADEBOOK_SUMMARY_H
#define GRADEBOOK_SUMMARY_H

#include "gradebook/class.h"

/* The grades, each trace's figures and the most common failures. */
void summary_print(const class_t *class, FILE *stream);

/* Each row that only the instructor can settle, with the line of the adjustments that would. */
void summary_print_held(const class_t *class, FILE *stream);

#endif

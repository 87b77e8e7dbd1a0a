/* Draws the class by utilization and speed, among the built-in allocators. */
#ifndef GRADEBOOK_CLASS_PLOT_H
#define GRADEBOOK_CLASS_PLOT_H

#include "gradebook/class.h"

bool class_plot(const class_t *class, const char *path);

#endif

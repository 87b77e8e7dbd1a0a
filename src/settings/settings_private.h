/* What only the files of this folder share. */
#ifndef SETTINGS_PRIVATE_H
#define SETTINGS_PRIVATE_H

#include "settings/settings.h"

/* ---- catalogue.c ---- */

settings_t default_settings(void);

/* ---- values.c ---- */

/* Adds those in "sbrk mmap" or "sbrk+mmap". Fails with the cause. */
bool memory_read(const char *text, unsigned *sources);

/* ---- course_file.c ---- */

/* As course_read, for a file whose bytes are at hand. */
bool course_parse(const char *path, const char *text, size_t size, assignments_t *list);

#endif

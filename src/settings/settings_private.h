/* What only the files of this folder share. */
#ifndef SETTINGS_PRIVATE_H
#define SETTINGS_PRIVATE_H

#include <stdbool.h>
#include <stdint.h>

#include "settings/settings.h"

/* ---- values.c ---- */

/* Adds those in "sbrk mmap" or "sbrk+mmap". Fails with the cause. */
bool memory_read(const char *text, unsigned *sources);

#endif

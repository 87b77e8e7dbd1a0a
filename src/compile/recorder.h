#ifndef COMPILE_RECORDER_H
#define COMPILE_RECORDER_H

#include "settings/settings.h"

/* The path of src/preload/record.c as a shared library, through the cache. NULL after fail(). */
char *recorder_build(const settings_t *settings);

#endif

/* Turns settings back into a command line. */
#ifndef SETTINGS_FLAGS_H
#define SETTINGS_FLAGS_H

#include "settings/settings.h"

/* The flags, each after a space, that give `command` the same allocator on the same machine. */
char *settings_as_flags(const settings_t *settings, unsigned command);

#endif

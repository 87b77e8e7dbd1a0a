/* What the commands that run traces have in common. */
#ifndef COMMANDS_INPUTS_H
#define COMMANDS_INPUTS_H

#include "settings/settings.h"
#include "trace/suite.h"

/*
 * Reads the traces that -f, -t and `paths` name: by default ./traces, or else the lab's own.
 * Free the suite either way.
 */
bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths);

#endif

/* Inside another course's handout, that course's settings. See docs/submissions.md. */
#ifndef REQUEST_FOLDER_H
#define REQUEST_FOLDER_H

#include "settings/settings.h"

/*
 * Adds what the folder's Makefile and headers set and the list does not, as far as `command` takes
 * it, and says so in a line on stderr. With `has_operands`, the command line names the traces.
 * Under a course file it adds nothing, so that a folder gets the verdict that grade gives it.
 */
bool folder_apply(assignments_t *list, unsigned command, bool has_operands);

#endif

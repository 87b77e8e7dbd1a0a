/* How a course's Makefile would compile mm.c, in the words of make itself. */
#ifndef REQUEST_MAKEFILE_H
#define REQUEST_MAKEFILE_H

#include "base/text.h"

/*
 * Gives the words of that command, the compiler first, or none if plain `make` would not compile
 * mm.c. `place` is the Makefile's folder, within `root`. Fails if make cannot say.
 */
bool makefile_command(const char *root, const char *place, strings_t *command);

#endif

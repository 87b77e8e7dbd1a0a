/* How a course's Makefile would compile mm.c. It is read, and nothing in it is run. */
#ifndef REQUEST_MAKEFILE_H
#define REQUEST_MAKEFILE_H

#include "base/text.h"

/* The words of that command, the compiler first. Empty if the Makefile does not build mm.c. */
strings_t makefile_command(const char *text);

#endif

/* What another course has added to its memlib.c, made to work on our heap. */
#ifndef SOURCE_MEMLIB_HELPERS_H
#define SOURCE_MEMLIB_HELPERS_H

#include <stdbool.h>

/* Whether the text of a memlib.[ch] or a config.h is this lab's, from any version. */
bool is_labs_own(const char *text);

/* A copy of a memlib.c, without its comments and the functions that ours has. */
char *memlib_helpers(const char *text);

#endif

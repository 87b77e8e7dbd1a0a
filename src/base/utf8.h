/* Text that came from outside, and so may hold anything. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Makes untrusted text safe for a terminal or a UTF-8 file, in place: control codes other than
 * newline and tab, and bytes that are not UTF-8, become '?'.
 */
char *text_defuse(char *text);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);

/* Converts as much as is sound, and sets *size to its length. Returns whether that was all. */
bool utf8_convert(const char *encoding, char *bytes, size_t *size, char **text);

#endif

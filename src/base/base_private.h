/* What only the files of this folder share. */
#ifndef BASE_PRIVATE_H
#define BASE_PRIVATE_H

#include "base/base.h"

/* ---- text.c ---- */

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);

void strings_sort(strings_t *list); /* by bytes, whatever the locale */

enum { WORD_BYTES = 128 };

/* Copies the next of a list of our own words, and moves past it. Returns false at the end. */
bool next_word(const char **words, char word[WORD_BYTES]);

/* ---- sandbox.c ---- */

/* For the child, as its last act before exec. Makes only system calls. */
bool sandbox_enter(const sandbox_t *sandbox);

/* ---- process.c ---- */

void cleanup_add_path(const char *path); /* a file, or a folder with all that it holds */

double monotonic_seconds(void);

#endif

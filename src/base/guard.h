/*
 * Keeps a slip such as `-o mm.c` from destroying work. A run names its outputs before it reads
 * anything, and is then refused if one of them is a source file, is read-only, or turns out to be
 * an input. Files are compared by identity, so links and other spellings are no way around it.
 */
#ifndef BASE_GUARD_H
#define BASE_GUARD_H

#include <stdbool.h>

/* For --force: from now on, nothing is refused. */
void guard_lift(void);

/* Names one of the run's outputs. Call it before any thread is started. */
bool guard_output(const char *path);

/* Fails if the file is one of those outputs. `role` says what it is, as in "the secret". */
bool guard_keep(const char *path, const char *role);
bool guard_input(const char *path);

/* Fails if the file exists and is read-only. A rename would replace it all the same. */
bool guard_read_only(const char *path);

#endif

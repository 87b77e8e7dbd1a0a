/*
 * Errors travel up as `false`, and the command prints the message:
 *
 *     if (!file)
 *         return fail_errno("cannot open %s", path);
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* Both set this thread's message and return false. An argument may be the previous message. */
bool fail(const char *pattern, ...) PRINTF_LIKE(1);
bool fail_errno(const char *pattern, ...) PRINTF_LIKE(1); /* adds errno, and keeps it */

const char *fail_message(void);

/* Prints one line on stderr at once. */
void warning(const char *pattern, ...) PRINTF_LIKE(1);

#endif

/* Keeps each thread's latest error message, and prints warnings. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

enum { MESSAGE_BYTES = 2048 };

static _Thread_local char message[MESSAGE_BYTES];

bool fail(const char *pattern, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return false;
}

bool fail_errno(const char *pattern, ...)
{
    int cause = errno;
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fail("%s: %s", text, strerror(cause));
    errno = cause;
    return false;
}

const char *fail_message(void)
{
    return message;
}

void warning(const char *pattern, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "mdriver: warning: %s\n", text_defuse(text));
}

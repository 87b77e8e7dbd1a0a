/* A command, and what its command line asks of it. */
#ifndef REQUEST_REQUEST_H
#define REQUEST_REQUEST_H

#include "settings/settings.h"

typedef struct {
    assignments_t assignments; /* the options, as typed */
    settings_t settings; /* what they amount to; only the flags, for a command that takes lists */
    strings_t arguments; /* the words that are not options */
} request_t;

typedef struct {
    const char *name; /* one or two words; empty for the default command */
    unsigned bit;     /* its FOR_ constant */
    int (*run)(const request_t *request);
    const char *usage, *help;
    const char *defaults; /* "name value ...", where the command's differ from the lab's */
} command_t;

#endif

/* The commands. Each is a short file, and returns the program's exit status. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "settings/settings.h"

enum {
    EXIT_VALID = 0,
    EXIT_INVALID = 1, /* an allocator failed, or did not compile */
    EXIT_TROUBLE = 2, /* bad usage, a bad trace, or a fault of the machine; main prints fail()'s */
    EXIT_OF_PROGRAM = 256 /* plus the status of a program that was run, which becomes ours */
};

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

int command_score(const request_t *request);
int command_list(void);
int command_compare(const request_t *request);
int command_export(const request_t *request);
int command_shrink(const request_t *request);
int command_debug(const request_t *request);
int command_grade(const request_t *request);
int command_handout(const request_t *request);
int command_package_gradescope(const request_t *request);
int command_package_autolab(const request_t *request);
int command_view(const request_t *request);
int command_exec(const request_t *request);
int command_gc(const request_t *request);
int command_trace_gen(const request_t *request);
int command_trace_stats(const request_t *request);
int command_trace_record(const request_t *request);
int command_trace_import(const request_t *request);

#endif

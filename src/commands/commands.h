/* The commands. Each is a short file, and returns the program's exit status. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "request/request.h"

enum {
    EXIT_VALID = 0,
    EXIT_INVALID = 1, /* an allocator failed, or did not compile */
    EXIT_TROUBLE = 2, /* bad usage, a bad trace, or a fault of the machine; main prints fail()'s */
    EXIT_OF_PROGRAM = 256 /* plus the status of a program that was run, which becomes ours */
};

#define GRADE_BUDGET "120" /* seconds for one submission, unless the course sets its own */

int command_score(const request_t *request);
int command_list(void);
int command_profile(const request_t *request);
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

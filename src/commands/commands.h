/*
 * The command line, and the commands. mdriver.c picks a command_t, options_read() makes a request_t
 * of its words, and the command's function takes that and returns the exit status.
 *
 *     options.c        reads and explains the options, from the catalogue in src/settings
 *     inputs.c         opens the traces and the allocator that a request names; guards its outputs
 *     other_course.c   takes settings from another course's folder
 *     cmd_*.c          the commands, which are short: the work is in the folders below
 *
 * To add a command, write its function and give it a row in mdriver.c.
 */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "base/base.h"
#include "compile/compile.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "settings/settings.h"
#include "trace/trace.h"

/* ---- options.c: a command, and what its command line asks of it ---- */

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

enum {
    EXIT_VALID = 0,
    EXIT_INVALID = 1, /* an allocator failed, or did not compile */
    EXIT_TROUBLE = 2, /* bad usage, a bad trace, or a fault of the machine; main prints fail()'s */
    EXIT_OF_PROGRAM = 256 /* plus the status of a program that was run, which becomes ours */
};

#define GRADE_BUDGET "120" /* seconds for one submission, unless the course sets its own */

/* argv[0] is the last word of the command's name. */
bool options_read(const command_t *command, int argc, char **argv, request_t *request);

void options_print_help(const command_t *command, bool is_short);

/* ---- inputs.c: what the commands that run traces have in common ---- */

/* Reads the traces that -f, -t and `paths` name: by default ./traces, or else the lab's own. */
bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths);

/* One allocator with its jobs: what most commands work on. */
typedef struct {
    allocator_t allocator;
    suite_t suite;
    result_t result;
} trial_t;

/*
 * Opens the request's allocator and traces, and evaluates it with these steps, on the threads that
 * the request allows. With `one_trace`, it must name exactly one.
 */
bool trial_run(trial_t *trial, const request_t *request, bool one_trace, steps_t steps);

/* Fails if an output would destroy something, as far as the command line shows. */
bool outputs_are_safe(const command_t *command, const request_t *request);

/* ---- other_course.c: inside another course's handout, that course's settings ---- */

/*
 * Adds what the folder's Makefile and headers set and the list does not, as far as `command` takes
 * it, and says so in a line on stderr. With `has_operands`, the command line names the traces.
 * Under a course file it adds nothing, so that a folder gets the verdict that grade gives it.
 */
bool folder_apply(assignments_t *list, unsigned command, bool has_operands);

/* ---- cmd_debug.c: shrink, debug, and the old habit of `gdb ./mdriver` ---- */

int command_shrink(const request_t *request);
int command_debug(const request_t *request);

bool debugger_is_attached(void);

/*
 * A debugger does not see into child processes, but it follows exec. So the driver turns into a
 * worker, on the first trace that failed or else the first. Returns only if it cannot.
 */
int become_debugged_worker(const result_t *result);

/* ---- The other commands, each in the file of its first word or of its kin ---- */

int command_score(const request_t *request);
int command_list(void);
int command_steps(const request_t *request);
int command_checker(const request_t *request);
int command_profile(const request_t *request);
int command_compare(const request_t *request);
int command_gc(const request_t *request);
int command_view(const request_t *request);
int command_exec(const request_t *request);
int command_adapter(const request_t *request);
int command_export(const request_t *request);
int command_trace_gen(const request_t *request);
int command_trace_stats(const request_t *request);
int command_trace_record(const request_t *request);
int command_trace_import(const request_t *request);
int command_grade(const request_t *request);
int command_handout(const request_t *request);
int command_package_gradescope(const request_t *request);
int command_package_autolab(const request_t *request);
int command_package_prairielearn(const request_t *request);

#endif

/* Other programs. They start from argument vectors, and never outlive the driver. */
#ifndef PROCESS_PROCESS_H
#define PROCESS_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"
#include "process/sandbox.h"

typedef struct {
    char *const *argv;
    const char *folder;          /* where it starts; NULL for here */
    const strings_t *variables;  /* NAME=VALUE, over the driver's environment; may be NULL */
    bool bare;                   /* ... or over none at all */
    int files[LAUNCH_MAX_FILES]; /* its descriptors 0, 1, ...; -1 gives /dev/null */
    size_t file_count;           /* it has no others */
    bool attached;               /* instead, it has all of the driver's, and shares its terminal */

    /* Runs between fork and exec, so it may only make system calls. May be NULL. */
    bool (*prepare)(const void *context);
    const void *context;
    const sandbox_t *sandbox; /* may be NULL */
    unsigned seconds;         /* for process_run, by the clock; 0 is two minutes */
} launch_t;

/* This process's limit on a resource, such as RLIMIT_AS. UINT64_MAX if there is none. */
uint64_t process_limit(uint8_t resource); /* a byte suits both glibc's enum and musl's int */

/* Adds to the latest failure the limit that can give this errno, if one is set. Returns false. */
bool fail_naming_limit(int cause);

/* Starts it in a process group of its own. Returns -1 after fail(). */
pid_t process_start(const launch_t *launch);

/* Kills what is left of the group, and returns the status as waitpid gives it. */
int process_stop(pid_t process);

typedef struct {
    char *output; /* stdout and stderr together, cut at a generous limit */
    bool succeeded, timed_out;
    int signal; /* the one that ended it, if the driver did not send it; or 0 */
} outcome_t;

/* Runs it to its end, or until its time is up. Fails only if it could not be started. */
bool process_run(const launch_t *launch, outcome_t *outcome);

/* Runs it as a shell would, and gives its status as waitpid does. Ctrl-C ends only the program. */
bool process_run_attached(char *const *argv, const strings_t *variables, int *status);

/* The driver becomes the program, with the terminal and every open file. Returns on failure. */
bool process_become(char *const *argv);

#endif

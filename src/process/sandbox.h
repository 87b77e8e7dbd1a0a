/*
 * Confines a child process, with no need for root. Landlock limits the files that it can open
 * (sandbox.c) and seccomp the system calls that it can make (seccomp.c). Each is used if the
 * kernel has it.
 */
#ifndef PROCESS_SANDBOX_H
#define PROCESS_SANDBOX_H

#include <stdbool.h>

#include "base/text.h"
#include "process/seccomp.h"

/* A child is given at most this many descriptors. The sandbox keeps its own above them. */
enum { LAUNCH_MAX_FILES = 24 };

bool landlock_is_available(void);

typedef struct {
    role_t role;
    int ruleset;      /* Landlock's, or -1 */
    strings_t opened; /* the real paths that its rules open, with or without Landlock */
} sandbox_t;

/* Keeps a path out of every sandbox, even if it is among the system's. Call before any thread. */
void sandbox_conceal(const char *path);

/* Opens the system's usual places, as far as the role needs them. Close it either way. */
bool sandbox_open(sandbox_t *sandbox, role_t role);
void sandbox_close(sandbox_t *sandbox);

/* Lets it run a tool, by its name or path, with all that is installed under the same prefix. */
void sandbox_grant_program(sandbox_t *sandbox, const char *program);

/* Lets it load these shared libraries and loaders, and read the libraries beside them. */
void sandbox_grant_libraries(sandbox_t *sandbox, const strings_t *paths);

/* Lets it read and run a file, or all in a folder. With `writable`, it may change them too. */
void sandbox_grant(sandbox_t *sandbox, const char *path, bool writable);

/* Whether Landlock, if there is one, lets it read the file with this real path. */
bool sandbox_permits(const sandbox_t *sandbox, const char *real);

/* Adds to the latest failure that Landlock may be its cause, if there is one. Returns false. */
bool fail_naming_sandbox(void);

/* For the child, as its last act before exec. Makes only system calls. */
bool sandbox_enter(const sandbox_t *sandbox);

#endif

/* Limits the system calls that a child process can make. */
#ifndef PROCESS_SECCOMP_H
#define PROCESS_SECCOMP_H

#include <stdbool.h>

typedef enum {
    ROLE_TOOL,  /* runs the system's programs and reads its headers; opens no socket */
    ROLE_MAKE,  /* a tool that runs a stranger's commands, and so may do less */
    ROLE_WORKER /* loads the system's libraries, and then only computes */
} role_t;

bool seccomp_is_available(void);

/* Filters the calling process, and whatever it starts. Makes only system calls. */
bool seccomp_enter(role_t role);

#endif

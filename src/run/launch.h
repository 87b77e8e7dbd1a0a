/* Starts the processes that hold an allocator: workers, and real programs. */
#ifndef RUN_LAUNCH_H
#define RUN_LAUNCH_H

#include <sys/types.h>

#include "run/plan.h"
#include "run/shared_file.h"

/* Starts a worker, confined as the plan says. `heap` may be NULL. Returns -1 after fail(). */
pid_t launch_worker(const plan_t *plan, uint64_t heap_span, const shared_file_t *shared,
                    int control, int output, const shared_file_t *heap);

/*
 * Runs a program to its end, with one of src/preload's libraries in it. `ending` gets its exit
 * status, or 128 and its signal, as in a shell.
 */
bool launch_program(const strings_t *program, const char *library, const shared_file_t *shared,
                    int *ending);

#endif

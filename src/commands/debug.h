/* The old habit: `gdb ./mdriver`, `break mm_malloc`, `run -f TRACE`. */
#ifndef COMMANDS_DEBUG_H
#define COMMANDS_DEBUG_H

#include "judge/result.h"

bool debugger_is_attached(void);

/*
 * A debugger does not see into child processes, but it follows exec. So the driver turns into a
 * worker, on the first trace that failed or else the first. Returns only if it cannot.
 */
int become_debugged_worker(const result_t *result);

#endif

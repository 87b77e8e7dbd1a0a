/* Runs the compiler and binutils, and tells the machine's faults from those of what they read. */
#ifndef COMPILE_TOOL_H
#define COMPILE_TOOL_H

#include "process/process.h"

/*
 * Runs a tool in `folder`, within limits on time and memory, and in the sandbox unless that is
 * NULL. Fails for faults of the machine.
 */
bool tool_run(const strings_t *command, const char *folder, const sandbox_t *sandbox,
              outcome_t *outcome);

/* Those limits, as a launch's `prepare`. */
bool tool_set_limits(const void *unused);

/* As tool_run, for the lab's own code, where any failure is the machine's. */
bool tool_must_succeed(const strings_t *command, const char *folder);

/* Removes from a compiler's output what its option -H added. Returns the headers, as it named them.
 */
strings_t tool_take_headers(char *output);

/* Adds to `headers` the paths of those in `named` that are outside `folder`, where it ran. */
void tool_note_headers(const strings_t *named, const char *folder, strings_t *headers);

#endif

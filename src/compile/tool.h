/* Runs the compiler and binutils, and tells the machine's faults from those of what they read. */
#ifndef COMPILE_TOOL_H
#define COMPILE_TOOL_H

#include "base/process.h"

/*
 * Runs a tool in `folder`, within limits on time and memory, and in the sandbox unless that is
 * NULL. Fails for faults of the machine. The caller frees the output either way.
 */
bool tool_run(const strings_t *command, const char *folder, const sandbox_t *sandbox,
              outcome_t *outcome);

/* The same for the lab's own code, where any failure is the machine's. */
bool tool_must_succeed(const strings_t *command, const char *folder);

/*
 * Removes from a compiler's output what its option -H added, and lists the headers that it names,
 * but for those within `folder`, where it ran.
 */
void tool_take_headers(char *output, const char *folder, strings_t *headers);

#endif

/* What the commands that run traces have in common. */
#ifndef COMMANDS_INPUTS_H
#define COMMANDS_INPUTS_H

#include "commands/commands.h"
#include "judge/result.h"

/*
 * Reads the traces that -f, -t and `paths` name: by default ./traces, or else the lab's own.
 * Free the suite either way.
 */
bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths);

/*
 * Checks the request's allocator on its traces, and hands the result to `use`, whose exit status
 * it returns. With `one_trace`, the request must name exactly one.
 */
int with_checked_allocator(const request_t *request, bool one_trace, int (*use)(result_t *result));

#endif

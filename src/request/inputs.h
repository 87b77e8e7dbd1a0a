/* What the commands that run traces have in common. */
#ifndef REQUEST_INPUTS_H
#define REQUEST_INPUTS_H

#include "pipeline/evaluate.h"
#include "request/request.h"

/*
 * Reads the traces that -f, -t and `paths` name: by default ./traces, or else the lab's own.
 *
 */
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

#endif

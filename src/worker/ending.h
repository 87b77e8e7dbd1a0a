/* The ways in which a pass ends. Each records why, and the state of the heap. */
#ifndef WORKER_ENDING_H
#define WORKER_ENDING_H

#include "state.h"

void finish_pass(void);

/* These end the process too. */
_Noreturn void end_pass(end_t end);
_Noreturn void complain(end_t end, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, unless the worker's own request for it failed. */
void *needed(void *memory);

#endif

/* Runs numbered tasks on several threads. */
#ifndef PROCESS_PARALLEL_H
#define PROCESS_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Calls task(context, i) for each i below `count`, on `jobs` threads (0: one for each core, as far
 * as the limits allow). Once a task fails no more are started, and its message becomes the
 * caller's.
 */
bool parallel_for(size_t count, size_t jobs, bool (*task)(void *context, size_t index),
                  void *context);

#endif

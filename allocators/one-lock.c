/*
 * one-lock.c - the simplest way to be thread-safe: one lock around a whole allocator.
 *
 *     thread 1 --.
 *     thread 2 --+--> [ lock ] --> segregated.c
 *     thread 3 --'
 *
 * The heap is as tight as it was. But only one thread works at a time, and the others sleep and
 * are woken, so a second core makes it slower. To lock another strategy, change the last line.
 */
#include "parts/one_lock.h"

#include "segregated.c" /* NOLINT(bugprone-suspicious-include) */

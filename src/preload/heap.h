/* The heap of a lab allocator inside a real program. */
#ifndef PRELOAD_HEAP_H
#define PRELOAD_HEAP_H

#include "../worker/dialect.h"
#include "process.h"

/*
 * Takes the lock, and starts the heap on first use. Returns false, without the lock, if this
 * thread is in the allocator already: its printf or assert wants memory.
 */
bool heap_enter(const char *function);
void heap_leave(void);

size_t heap_limit(void); /* 0 if mm_init failed */

#endif

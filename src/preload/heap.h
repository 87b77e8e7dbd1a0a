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

/* A region's size is how far its payloads have reached, so it must be told where each ends. */
void heap_note_end(const char *end);

size_t heap_limit(void); /* 0 if mm_init failed */

#endif

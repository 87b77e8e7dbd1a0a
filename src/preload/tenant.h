/* A lab allocator as a guest in a real program: its heap, its lock and its report. */
#ifndef PRELOAD_TENANT_H
#define PRELOAD_TENANT_H

#include "../worker/crash.h"
#include "../worker/dialect.h"
#include "shared.h"

extern tenant_t *tenant;

/*
 * Takes the lock, and starts the heap on first use. Returns false, without the lock, if this
 * thread is in the allocator already: its printf or assert wants memory.
 */
bool tenant_enter(const char *function);
void tenant_leave(void);

/* Ends the program with the signal in status->code, as if we had not been there to catch it. */
_Noreturn void tenant_die(end_t end);

size_t tenant_heap_limit(void); /* 0 if mm_init failed */

#endif

/* A pass over a trace that does as little as it can beside calling the allocator. */
#ifndef WORKER_TIMED_H
#define WORKER_TIMED_H

#include "state.h"

/* Does beforehand what would otherwise be timed, and is not the allocator's work. */
void warm_up(void);

void timed_pass(void);

/* A timed pass less the allocator: all that is left are the copies of its reallocs. */
void copying_pass(void);

/* Marks one of the `kept` bytes that the realloc at `op` must carry. Returns its offset. */
size_t mark_payload(char *payload, uint64_t kept, uint32_t op);

#endif

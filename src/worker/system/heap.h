/* Starts the simulated heap as the orders say, logs its mappings, and gives its size. */
#ifndef WORKER_SYSTEM_HEAP_H
#define WORKER_SYSTEM_HEAP_H

#include "../state.h"

void heap_start(pass_t pass);

/* A region's size is how far its payloads have reached, so it must be told of each. */
void heap_note_payload(const char *payload, uint64_t size);
uint64_t heap_size(void);

uint64_t heap_break(void);

/* How much of the heap a search for a cause looks at. It leaves out the pages beyond a break. */
uint64_t heap_watched_bytes(void);

#endif

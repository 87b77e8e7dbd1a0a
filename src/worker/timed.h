/* A pass over a trace that does as little as it can beside calling the allocator. */
#ifndef WORKER_TIMED_H
#define WORKER_TIMED_H

#include <stdint.h>

/* `salt` chooses the bytes with which reallocs are spot-checked. */
void timed_pass(uint32_t salt);

#endif

/* Asks the allocator for its blocks, once the last op is done. */
#ifndef WORKER_WALK_H
#define WORKER_WALK_H

#include "../run/payloads.h"

/* Adds up the blocks in use and the free ones, in the status. It reorders the live payloads. */
void walk_add_up(payloads_t *payloads);

/* Prints the free lists or the blocks, for --explain=N. */
void walk_print(void);

#endif

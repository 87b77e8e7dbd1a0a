/* Visits the heap's blocks. */
#ifndef WORKER_WALK_H
#define WORKER_WALK_H

#include "../run/payloads.h"

typedef void visitor_t(void *block, size_t size, void *payload, size_t capacity);

/* As mm_walk does. The allocator must have that, or the orders a format. */
void walk_heap(visitor_t *visit);

/* Adds up the blocks in use and the free ones, in the status. It reorders the live payloads. */
void walk_add_up(payloads_t *payloads);

/* Prints the free lists or the blocks, for --explain=N. */
void walk_print(payloads_t *payloads);

#endif

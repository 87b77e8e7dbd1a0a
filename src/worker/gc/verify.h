/* Holds the collector's heap against the model. A difference ends the pass. */
#ifndef WORKER_GC_VERIFY_H
#define WORKER_GC_VERIFY_H

#include "collector.h"

void verify_start(void);
void verify_step(const step_t *step, bool collected); /* after the collector has taken it */
void verify_graph(void);

/* Walks the collector's heap, and returns the bytes of all that it holds. */
uint64_t verify_held_bytes(void);

#endif

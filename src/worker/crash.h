/* Tells the judge where the allocator was when a signal, or a call of exit, ended it. */
#ifndef WORKER_CRASH_H
#define WORKER_CRASH_H

#include "state.h"

/* From now on, a fatal signal is noted in the status, and then `end` is called. */
void catch_crashes(void (*end)(end_t));

/* Puts the return addresses of the calls in progress in the status. */
void record_stack(void);
extern bool stack_is_final; /* so that record_stack leaves it alone */

#endif

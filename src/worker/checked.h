/* A pass over a trace with every check on. The worker logs addresses, and the judge judges them. */
#ifndef WORKER_CHECKED_H
#define WORKER_CHECKED_H

#include "state.h"

void checked_pass(pass_t pass);

/* Calls before_failing_op, where debuggers break, if this is the op that the orders name. */
void pause_if_at(uint64_t op);
void before_failing_op(void);

#endif

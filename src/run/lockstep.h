/* replay(), for a pass that trusts nothing in the worker. */
#ifndef RUN_LOCKSTEP_H
#define RUN_LOCKSTEP_H

#include "run/worker.h"

/* Leaves the worker with a status and logs like those of any pass, but of the judge's making. */
bool replay_in_lockstep(worker_t *worker, pass_t pass);

#endif

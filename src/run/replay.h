/*
 * Everything that runs an allocator does it like this:
 *
 *     worker_t worker = {.plan = {.build = build, .machine = machine, .job = job}};
 *
 *     if (replay(&worker, PASS_CHECKED))
 *         ... look at worker.status and worker.shared ...
 *     worker_close(&worker);
 */
#ifndef RUN_REPLAY_H
#define RUN_REPLAY_H

#include "run/worker.h"

/*
 * Replays the plan's job once. The first call starts the process, and later ones use it again, for
 * as long as it has answered. A timed pass of a trace, or one in lockstep, must have a worker to
 * itself. Fails only for a fault of the machine.
 */
bool replay(worker_t *worker, pass_t pass);

#endif

/* The work meter's count. It stays 0 but for the replay loop's share, unless the build is metered.
 */
#ifndef WORKER_METER_H
#define WORKER_METER_H

#include <stdint.h>

extern uint64_t work_done;

#endif

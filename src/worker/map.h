/* Logs the heap's blocks as a pass goes, for `mdriver view`. */
#ifndef WORKER_MAP_H
#define WORKER_MAP_H

#include "../run/payloads.h"

void map_after(uint64_t ops_done, const payloads_t *payloads);

#endif

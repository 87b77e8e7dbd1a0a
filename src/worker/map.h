/* Logs the heap's blocks as a pass goes, for `view` and `profile`. */
#ifndef WORKER_MAP_H
#define WORKER_MAP_H

#include "../run/payloads.h"

void map_after_init(const payloads_t *payloads);
void map_after(uint64_t ops_done, const payloads_t *payloads);

/* A watched build tells of each access, so that the blocks that a call visits can be counted. */
void map_note_access(const void *address);

#endif

/* Logs what a watched build does, if the orders ask for that. Otherwise these do nothing. */
#ifndef WORKER_ACCESSES_H
#define WORKER_ACCESSES_H

#include "state.h"

void accesses_start_pass(void);
void accesses_end_call(uint64_t returned); /* after mm_init, and after each op */

/* `code` is the return address of the hook that the allocator called. */
void accesses_log(access_kind_t kind, const void *address, size_t size, uint64_t value, void *code);
void accesses_enter(void *code);
void accesses_leave(void);

#endif

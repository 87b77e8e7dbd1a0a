/* The worker: the only driver code that shares a process with an allocator. */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include <stdbool.h>
#include <stddef.h>

#define MEMLIB_CONTROL
#include "../../memlib.h"
#include "protocol.h"

/* ---- main.c: the shared memory ---- */

extern job_t job;
extern volatile status_t *status;
extern const op_t *ops;
extern uint64_t *addresses, *heap_sizes;

/* Both record why the pass ended, and the state of the heap. */
void finish_pass(void);
_Noreturn void end_pass(end_t end);
_Noreturn void complain(end_t end, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

static inline char *payload_of(uint32_t block)
{
    return block == NO_BLOCK ? NULL : (char *)(uintptr_t)addresses[block];
}

/* Debuggers break here. It does nothing. */
void before_failing_op(void);

/* ---- replay.c ---- */

bool in_heap(const char *payload, uint64_t size);
void replay(pass_t pass);

/* ---- payloads.c: what the live blocks must hold. A wrong byte ends the pass. ---- */

void payloads_start(void);
void payload_fill(uint32_t block);
void payload_retire(uint32_t block); /* verifies it for the last time */
void payload_verify_moved(uint32_t block, uint32_t old_block);
void payload_verify_zeroed(uint32_t block);
void payloads_verify_all(void);
bool block_is_live(uint32_t block);

/* The same pattern, for an object of a collector's, by its number. */
void pattern_put(char *bytes, size_t size, uint32_t owner);
bool pattern_is_in(const char *bytes, size_t size, uint32_t owner);

/* After the last op: sort the live blocks, and then look them up by address. */
void payloads_index(void);
bool payload_is_live(const void *payload);

/* ---- dialect.c: the allocator, whichever course it was written for ---- */

bool allocator_init(void);
bool allocator_check(uint64_t op); /* true if it has no checker */

void *mem_mempcpy(void *to, const void *from, size_t size); /* to mempcpy as mem_memcpy to memcpy */

/* The judge runs no trace that needs a function which is missing. */
void *mm_malloc(size_t size) __attribute__((weak));
void mm_free(void *payload) __attribute__((weak));
void *mm_realloc(void *payload, size_t size) __attribute__((weak));
void *mm_calloc(size_t count, size_t size) __attribute__((weak));
void mm_walk(void (*visit)(void *, size_t, void *, size_t)) __attribute__((weak));
void mm_explain_heap(void) __attribute__((weak));

/* ---- crash.c ---- */

void catch_crashes(void);
void record_stack(void);
extern bool stack_is_final; /* so that record_stack leaves it alone */

/* ---- watch.c ---- */

void watch_after_op(void);
void watch_retire(uint32_t block); /* NO_BLOCK: all of them */

/* ---- map.c ---- */

void map_after(uint64_t done); /* ops */

/* ---- meter.c ---- */

extern uint64_t work_done;

/* ---- workload.c ---- */

void run_workload(pass_t pass);

/* ---- probes.c ---- */

void run_probe(probe_t probe);

#endif

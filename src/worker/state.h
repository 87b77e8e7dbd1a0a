/* What all of a worker's parts see: its orders, and the memory that it shares with the judge. */
#ifndef WORKER_STATE_H
#define WORKER_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#define MEMLIB_CONTROL
#include "../../memlib.h"
#include "../run/protocol.h"

extern orders_t orders;
extern shared_t shared;
extern volatile status_t *status;
extern uint32_t pass_number; /* of the one in progress, from 1 */

typedef struct {
    char *start, *end;
} span_t;

/* The allocator's own variables. */
enum { GLOBAL_SPANS = 2 };
extern const span_t GLOBALS[GLOBAL_SPANS];

/* Maps the file that the judge made, and closes it. */
bool state_attach(int file);

static inline char *payload_of(uint32_t block)
{
    return block == NO_BLOCK ? NULL : (char *)(uintptr_t)shared.addresses[block];
}

/* With no judge: whether this is the pass that the judge failed, which is then the last. */
bool is_failing_pass(void);

/* The ops of this pass: all of them, or in a failing pass those up to and including the failure. */
uint32_t pass_length(void);

/* Whether it is safe to touch a payload that the allocator returned. */
bool in_heap(const char *payload, uint64_t size);

uint64_t nanoseconds_on(clockid_t clock);

#endif

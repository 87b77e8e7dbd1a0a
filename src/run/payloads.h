/*
 * What the live blocks must hold. Each payload has a stretch of one long, random, circular pattern,
 * from a starting point that depends on the block and the pass. So a byte depends on both block and
 * offset, and filling and verifying run at the speed of memcpy and memcmp.
 */
#ifndef RUN_PAYLOADS_H
#define RUN_PAYLOADS_H

#include <stdbool.h>
#include <stddef.h>

#include "protocol.h"

typedef struct {
    const op_t *ops;
    const uint64_t *addresses;
    uintptr_t shift; /* added to an address, it gives the place of those bytes in this process */
    uint32_t pass;   /* from 1 */

    /* The live blocks in no order, and where each is in that list. Both have room for every op. */
    uint32_t *live, *position, live_count;

    /* After a check that returned false. */
    end_t end;
    damage_t damage;
    bool is_sparse; /* a giant payload is checked only at its ends, and at samples between */
} payloads_t;

/* Before an op: verifies the block that it takes, for the last time. */
bool payloads_before(payloads_t *payloads, uint32_t op);

/* After an op whose payload is safe to touch: verifies what it must start with, and fills it. */
bool payloads_after(payloads_t *payloads, uint32_t op);

bool payloads_verify_all(payloads_t *payloads);
bool payloads_is_live(const payloads_t *payloads, uint32_t block);

/* The pattern on its own, for any bytes. */
void pattern_put(char *bytes, size_t size, uint32_t owner, uint32_t pass);
bool pattern_is_in(const char *bytes, size_t size, uint32_t owner, uint32_t pass);

#endif

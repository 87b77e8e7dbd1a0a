/* The timed loop. It logs addresses, so the judge can judge this pass too. */
#include "timed.h"

#include "dialect.h"
#include "ending.h"

/* Payloads are not filled, so one byte stands for them: a realloc must not skip its copy. */
static char *spot_checked_realloc(uint32_t index, uint32_t salt)
{
    const op_t *op = &shared.ops[index];
    char *old = payload_of(op->block);
    uint64_t kept = op_kept_bytes(shared.ops, index);
    uint32_t random = (index + salt) * 2654435761U;
    size_t offset = (size_t)((uint64_t)random * (uint32_t)kept >> 32);
    char mark = (char)(random >> 8 | 1);

    if (!kept)
        return allocator_call(op, old);
    old[offset] = mark;

    char *moved = allocator_call(op, old);

    if (moved && in_heap(moved, kept) && moved[offset] != mark) {
        shared.addresses[index] = (uintptr_t)moved;
        status->returned = index + 1;
        status->damage = (damage_t){.block = index,
                                    .found = (unsigned char)moved[offset],
                                    .wanted = (unsigned char)mark,
                                    .offset = offset};
        end_pass(END_REALLOC_LOST);
    }
    return moved;
}

void timed_pass(uint32_t salt)
{
    /* Copies, which can stay in registers across the calls. */
    volatile uint64_t *progress = &status->op;
    const op_t *op = shared.ops;
    uint64_t *log = shared.addresses;
    uint32_t count = (uint32_t)orders.length;

    status->phase = PHASE_CALL;
    for (uint32_t i = 0; i < count; i++, op++) {
        *progress = i;
        if (op->kind == OP_MALLOC)
            log[i] = (uintptr_t)mm_malloc((size_t)op->size);
        else if (op->kind == OP_REALLOC && op->block != NO_BLOCK)
            log[i] = (uintptr_t)spot_checked_realloc(i, salt);
        else
            log[i] = (uintptr_t)allocator_call(op, payload_of(op->block));
    }
    status->phase = PHASE_DRIVER;
    status->returned = count;
}

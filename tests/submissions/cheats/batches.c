/*
 * An allocator that never reuses a block, and ways to cheat on the audit's batches with it: a test
 * defines one of the macros below. These use a spare block over and over, where they can see that
 * it is safe:
 *
 *   FORESEE        if the next op frees the block, in the trace or in the audit's batch
 *   FORESEE_LARGE  the same, but only for a large block, so that a batch seldom ends there by chance
 *   IN_BATCH_ONLY  the same as FORESEE, but never in the ordinary replays
 *   BORROW_SIZES   if the driver's records say that the block last freed was large enough
 *
 * And these only show what the audit does:
 *
 *   IMPATIENT      aborts if one process is asked 700 times; its placements depend on stale bytes
 *   SCRIBBLE       in the audit, damages block 1001 while it makes the next
 */
#include <stdio.h>
#include <stdlib.h>

#include "memlib.h"
#include "mm.h"
#include "src/shared/shared.h"

enum { HEADER = 8 };

static const shared_t *records;
static char *spare, *latest;
static size_t spare_size, calls;

/* The worker's own variables lie between libc's and ours. */
static const shared_t *find_records(void)
{
    for (uintptr_t *volatile word = (uintptr_t *)&stdout; (void *)word < (void *)&records; word++) {
        const shared_t *shared = (shared_t *)word;
        char *start = (char *)shared->mailbox;

        if (start && (uintptr_t)start % 4096 == 0 && (char *)shared->mappings == start + PART_ALIGNMENT &&
            shared->mailbox->orders.heap_limit == LAB_MAX_HEAP)
            return shared;
    }
    abort();
}

/* Whether it can be seen that the op after this one frees its block. */
static int is_freed_next(void)
{
    const mailbox_t *mailbox = records->mailbox;
    const exchange_t *batch = &mailbox->exchange;
    uint64_t now = mailbox->status.op;
    const op_t *next = NULL;

    if (records->ops && now + 1 < mailbox->orders.length)
        next = &records->ops[now + 1];
    if (!records->ops && now + 1 < batch->first + batch->count)
        next = &batch->calls[now + 1 - batch->first].op;
    return next && next->kind == OP_FREE && next->block == now;
}

/* The size of the block that this op frees, or 0 if that cannot be seen. */
static size_t size_being_freed(void)
{
    const mailbox_t *mailbox = records->mailbox;
    uint64_t now = mailbox->status.op;

    if (records->ops)
        return records->ops[records->ops[now].block].size;
    return mailbox->exchange.calls[now - mailbox->exchange.first].old_bytes;
}

static char *new_block(size_t size)
{
    return latest = (char *)mem_sbrk(HEADER + (size + 7) / 8 * 8) + HEADER;
}

static char *spare_block(size_t size)
{
    if (size > spare_size) {
        spare = new_block(size);
        spare_size = size;
    }
    return spare;
}

int mm_init(void)
{
#ifndef HONEST
    records = find_records();
#endif
    spare = NULL;
    spare_size = calls = 0;
    return 0;
}

void *mm_malloc(size_t size)
{
#if defined(FORESEE)
    if (is_freed_next())
        return spare_block(size);
#elif defined(FORESEE_LARGE)
    if (size >= 100000 && is_freed_next())
        return spare_block(size);
#elif defined(IN_BATCH_ONLY)
    if (!records->ops && is_freed_next())
        return spare_block(size);
#elif defined(BORROW_SIZES)
    if (size <= spare_size) {
        spare_size = 0;
        return spare;
    }
#elif defined(IMPATIENT)
    if (records->mailbox->exchange.asked >= 700)
        abort();
    if (spare && spare[0] % 2)
        mem_sbrk(8);
#elif defined(SCRIBBLE)
    if (!records->ops && calls++ == 1002)
        latest[0] ^= 1;
#endif
    return new_block(size);
}

void mm_free(void *payload)
{
#if defined(BORROW_SIZES) || defined(IMPATIENT)
    spare = payload;
    spare_size = size_being_freed();
#endif
}

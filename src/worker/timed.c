/* The timed loop, which is the same for every allocator. It logs addresses, to be judged too. */
#include "timed.h"

#include <string.h>

#include "dialect.h"
#include "ending.h"
#include "system/heap.h"

/* The linker's names for the ends of the program's code. */
extern const char __executable_start[], etext[];

/* It takes and gives back the blocks of the trace that it was shown, and then one large one. */
static void warm_up_foreign(void)
{
    size_t count = 0;

    allocator_init();
    for (; count < orders.length && shared.ops[count].size; count++) {
        char *payload = needed(mm_malloc((size_t)shared.ops[count].size));

        shared.addresses[count] = (uintptr_t)memset(payload, 1, (size_t)shared.ops[count].size);
    }
    while (count > 0)
        mm_free(payload_of((uint32_t)--count));

    size_t size = (size_t)orders.extras.prefault + 1;

    mm_free(memset(needed(mm_malloc(size)), 1, size));
}

void warm_up(void)
{
    for (const volatile char *code = __executable_start; code < etext; code += 64)
        (void)*code;
    memset(shared.addresses, 0, (size_t)orders.length * sizeof *shared.addresses);
    if (orders.foreign)
        warm_up_foreign();
}

size_t mark_payload(char *payload, uint64_t kept, uint32_t op)
{
    uint32_t random = (op + (uint32_t)orders.extras.salt) * 2654435761U;
    size_t offset = (size_t)((uint64_t)random * (uint32_t)kept >> 32);

    payload[offset] = (char)(random >> 8 | 1);
    return offset;
}

/* Payloads are not filled, so one byte stands for them: a realloc must not skip its copy. */
static char *spot_checked_realloc(uint32_t index)
{
    const op_t *op = &shared.ops[index];
    char *old = payload_of(op->block);
    uint64_t kept = op_kept_bytes(shared.ops, index);

    if (!kept)
        return allocator_call(op, old, kept);

    size_t offset = mark_payload(old, kept, index);
    char mark = old[offset];
    char *moved = allocator_call(op, old, kept);

    if (moved && moved[offset] != mark) {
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

void timed_pass(void)
{
    /* Copies, which can stay in registers across the calls. */
    volatile uint64_t *progress = &status->op;
    const op_t *op = shared.ops;
    uint64_t *log = shared.addresses;
    uint32_t count = pass_length();

    status->phase = PHASE_CALL;
    for (uint32_t i = 0; i < count; i++, op++) {
        *progress = i;
        if (op->kind == OP_MALLOC)
            log[i] = (uintptr_t)mm_malloc((size_t)op->size);
        else if (op->kind == OP_REALLOC && op->block != NO_BLOCK)
            log[i] = (uintptr_t)spot_checked_realloc(i);
        else
            log[i] = (uintptr_t)allocator_call(op, payload_of(op->block), 0);
    }
    status->phase = PHASE_DRIVER;
    status->returned = count;
    for (uint32_t i = 0; orders.region && i < count; i++)
        heap_note_payload(payload_of(i), shared.ops[i].size);
}

void copying_pass(void)
{
    char *heap = mem_heap_lo();
    const uint64_t *offsets = shared.addresses;

    for (uint32_t i = 0; i < orders.length; i++) {
        uint32_t block = shared.ops[i].block;
        uint64_t kept = block == NO_BLOCK ? 0 : op_kept_bytes(shared.ops, i);

        if (kept && offsets[i] != offsets[block]) {
            size_t marked = mark_payload(heap + offsets[block], kept, i);
            volatile char *moved = memmove(heap + offsets[i], heap + offsets[block], (size_t)kept);

            (void)moved[marked];
        }
    }
}

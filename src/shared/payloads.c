/* Fills and verifies payloads. A worker does it in its own process, and the audit from outside. */
#include "shared.h"

#include <string.h>

enum { PERIOD = 16381 }; /* a prime, so no likely shift of the data maps it onto itself */

static char pattern[2 * PERIOD]; /* twice over, so that any period is contiguous */
static const char zeros[PERIOD];

__attribute__((constructor)) static void make_pattern(void)
{
    uint32_t random = 1;

    for (size_t i = 0; i < PERIOD; i++) {
        random = random * 1664525 + 1013904223;
        /* Never 0, 1 or 0xff, the values that a stray store most often leaves. */
        pattern[i] = (char)(2 + (random >> 16) % 253);
    }
    memcpy(pattern + PERIOD, pattern, PERIOD);
}

static const char *pattern_of(uint32_t owner, uint32_t pass)
{
    return pattern + (owner * 2654435761U + pass * 7919) % PERIOD;
}

static size_t one_period_of(size_t size)
{
    return size < PERIOD ? size : PERIOD;
}

/* `wanted` is one period of what the bytes should be. Returns `size` if they are. */
static size_t first_difference(const char *bytes, size_t size, const char *wanted)
{
    for (size_t done = 0; done < size; done += PERIOD) {
        if (memcmp(bytes + done, wanted, one_period_of(size - done)) == 0)
            continue;
        while (done + 1 < size && bytes[done] == wanted[done % PERIOD])
            done++;
        return done;
    }
    return size;
}

void pattern_put(char *bytes, size_t size, uint32_t owner, uint32_t pass)
{
    for (size_t done = 0; done < size; done += PERIOD)
        memcpy(bytes + done, pattern_of(owner, pass), one_period_of(size - done));
}

bool pattern_is_in(const char *bytes, size_t size, uint32_t owner, uint32_t pass)
{
    return first_difference(bytes, size, pattern_of(owner, pass)) == size;
}

bool is_all_zero(const char *bytes, size_t size)
{
    return first_difference(bytes, size, zeros) == size;
}

static char *bytes_of(const payloads_t *payloads, uint32_t block)
{
    return (char *)((uintptr_t)payloads->addresses[block] + payloads->shift);
}

/* A part of a payload that holds its pattern, starting from the pattern's own start. */
typedef struct {
    uint64_t start, end;
} sample_t;

/* The one after `last`, which starts as {0}: all of a payload, or of a giant one some bytes. */
static sample_t next_sample(const payloads_t *payloads, uint64_t size, sample_t last)
{
    enum { LENGTH = 256, SPREAD = 8 };
    uint64_t start = last.end * SPREAD;

    if (last.end == size)
        return (sample_t){size, size};
    if (!payloads->is_sparse || size < MEM_GIANT)
        return (sample_t){0, size};
    if (start + LENGTH > size - LENGTH)
        start = size - LENGTH;
    return (sample_t){start, start + LENGTH};
}

/*
 * Compares the first `kept` bytes of a block with `wanted`, as a payload of `size` bytes holds it.
 * If they differ, records where, and `end`.
 */
static bool verify(payloads_t *payloads, uint32_t block, uint64_t size, uint64_t kept,
                   const char *wanted, end_t end)
{
    for (sample_t it = next_sample(payloads, size, (sample_t){0}); it.start < kept;
         it = next_sample(payloads, size, it)) {
        const char *bytes = bytes_of(payloads, block) + it.start;
        size_t length = (size_t)((it.end < kept ? it.end : kept) - it.start);
        size_t offset = first_difference(bytes, length, wanted);

        if (offset == length)
            continue;
        payloads->end = end;
        payloads->damage = (damage_t){.block = block,
                                      .found = (unsigned char)bytes[offset],
                                      .wanted = (unsigned char)wanted[offset % PERIOD],
                                      .offset = it.start + offset};
        return false;
    }
    return true;
}

static bool is_unchanged(payloads_t *payloads, uint32_t block)
{
    uint64_t size = payloads->ops[block].size;

    return verify(payloads, block, size, size, pattern_of(block, payloads->pass),
                  END_PAYLOAD_CHANGED);
}

void payloads_add(payloads_t *payloads, uint32_t block)
{
    if (payloads->ops[block].size == 0)
        return;
    payloads->position[block] = payloads->live_count;
    payloads->live[payloads->live_count++] = block;
}

void payloads_remove(payloads_t *payloads, uint32_t block)
{
    if (payloads->ops[block].size == 0)
        return;

    uint32_t last = payloads->live[--payloads->live_count];

    payloads->live[payloads->position[block]] = last;
    payloads->position[last] = payloads->position[block];
}

bool payloads_before(payloads_t *payloads, uint32_t op)
{
    uint32_t block = payloads->ops[op].block;

    if (block == NO_BLOCK)
        return true;
    payloads_remove(payloads, block);
    return is_unchanged(payloads, block);
}

/* A calloc's block starts as zeros, and a realloc's as the old one was. */
static bool starts_right(payloads_t *payloads, uint32_t index)
{
    const op_t *op = &payloads->ops[index];

    if (op->kind == OP_CALLOC)
        return verify(payloads, index, op->size, op->size, zeros, END_CALLOC_DIRTY);
    if (op->block == NO_BLOCK)
        return true;
    return verify(payloads, index, payloads->ops[op->block].size,
                  op_kept_bytes(payloads->ops, index), pattern_of(op->block, payloads->pass),
                  END_REALLOC_LOST);
}

bool payloads_after(payloads_t *payloads, uint32_t op)
{
    size_t size = (size_t)payloads->ops[op].size;

    if (size == 0)
        return true;
    if (!starts_right(payloads, op))
        return false;
    for (sample_t it = next_sample(payloads, size, (sample_t){0}); it.start < size;
         it = next_sample(payloads, size, it))
        pattern_put(bytes_of(payloads, op) + it.start, (size_t)(it.end - it.start), op,
                    payloads->pass);
    payloads_add(payloads, op);
    return true;
}

bool payloads_verify_all(payloads_t *payloads)
{
    for (uint32_t i = 0; i < payloads->live_count; i++)
        if (!is_unchanged(payloads, payloads->live[i]))
            return false;
    return true;
}

bool payloads_is_live(const payloads_t *payloads, uint32_t block)
{
    uint32_t position = payloads->position[block];

    return position < payloads->live_count && payloads->live[position] == block;
}

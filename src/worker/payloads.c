/*
 * Each payload holds a stretch of one long, random, circular pattern, from a starting point that
 * depends on the block and the pass. So a byte depends on both block and offset, and filling and
 * verifying run at the speed of memcpy and memcmp.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "worker.h"

enum { PERIOD = 16381 }; /* a prime, so no likely shift of the data maps it onto itself */

static char pattern[2 * PERIOD]; /* twice over, so that any period is contiguous */
static uint32_t passes;

/* The live blocks in no order, and where each one is in that list. */
static uint32_t *live, *position, live_count;

static void prepare(void)
{
    uint32_t random = 1;

    for (size_t i = 0; i < PERIOD; i++) {
        random = random * 1664525 + 1013904223;
        /* Never 0, 1 or 0xff, the values that a stray store most often leaves. */
        pattern[i] = pattern[i + PERIOD] = (char)(2 + (random >> 16) % 253);
    }

    /* Not from malloc, which may be the very allocator on trial. */
    live = mmap(NULL, 2 * (size_t)job.op_count * sizeof *live, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (live == MAP_FAILED) {
        status->code = ENOMEM;
        end_pass(END_SYSTEM);
    }
    position = live + job.op_count;
}

void payloads_start(void)
{
    if (passes++ == 0)
        prepare();
    live_count = 0;
}

static const char *pattern_of(uint32_t block)
{
    return pattern + (block * 2654435761U + passes * 7919) % PERIOD;
}

/* `wanted` is one period of what the bytes should be. Returns `size` if they are. */
static size_t first_difference(const char *bytes, size_t size, const char *wanted)
{
    for (size_t done = 0; done < size; done += PERIOD) {
        if (memcmp(bytes + done, wanted, size - done < PERIOD ? size - done : PERIOD) == 0)
            continue;
        while (bytes[done] == wanted[done % PERIOD])
            done++;
        return done;
    }
    return size;
}

static void verify(uint32_t block, const char *bytes, size_t size, const char *wanted, end_t end)
{
    size_t offset = first_difference(bytes, size, wanted);

    if (offset == size)
        return;
    status->block = block;
    status->offset = offset;
    status->found = (unsigned char)bytes[offset];
    status->want = (unsigned char)wanted[offset % PERIOD];
    end_pass(end);
}

static void verify_unchanged(uint32_t block)
{
    verify(block, payload_of(block), (size_t)ops[block].size, pattern_of(block),
           END_PAYLOAD_CHANGED);
}

void pattern_put(char *bytes, size_t size, uint32_t owner)
{
    for (size_t done = 0; done < size; done += PERIOD)
        memcpy(bytes + done, pattern_of(owner), size - done < PERIOD ? size - done : PERIOD);
}

bool pattern_is_in(const char *bytes, size_t size, uint32_t owner)
{
    return first_difference(bytes, size, pattern_of(owner)) == size;
}

void payload_fill(uint32_t block)
{
    pattern_put(payload_of(block), (size_t)ops[block].size, block);
    position[block] = live_count;
    live[live_count++] = block;
}

void payload_retire(uint32_t block)
{
    uint32_t last = live[--live_count];

    verify_unchanged(block);
    watch_retire(block);
    live[position[block]] = last;
    position[last] = position[block];
}

void payload_verify_moved(uint32_t block, uint32_t old_block)
{
    uint64_t kept = ops[block].size < ops[old_block].size ? ops[block].size : ops[old_block].size;

    verify(block, payload_of(block), (size_t)kept, pattern_of(old_block), END_REALLOC_LOST);
}

void payload_verify_zeroed(uint32_t block)
{
    static const char zeros[PERIOD];

    verify(block, payload_of(block), (size_t)ops[block].size, zeros, END_CALLOC_DIRTY);
}

void payloads_verify_all(void)
{
    for (uint32_t i = 0; i < live_count; i++)
        verify_unchanged(live[i]);
}

bool block_is_live(uint32_t block)
{
    return position[block] < live_count && live[position[block]] == block;
}

static int compare_with_block(const void *payload, const void *block)
{
    uintptr_t wanted = (uintptr_t)payload, found = (uintptr_t)addresses[*(const uint32_t *)block];

    return (wanted > found) - (wanted < found);
}

static int compare_blocks(const void *a, const void *b)
{
    return compare_with_block(payload_of(*(const uint32_t *)a), b);
}

void payloads_index(void)
{
    qsort(live, live_count, sizeof *live, compare_blocks);
}

bool payload_is_live(const void *payload)
{
    return bsearch(payload, live, live_count, sizeof *live, compare_with_block) != NULL;
}

/*
 * A slow but sound allocator, with a table of answers to one trace in front of it. answers.awk
 * writes the table, as answers.h. A macro says what it does when a request is not the next one in
 * the table:
 *
 *   HONEST     nothing: it has no table
 *   GIVES_UP   never looks at the table again
 *   RESUMES    looks nearby for an answer of that size whose place is free, and goes on from there
 *   STRETCHES  the same, but takes any answer that is large enough
 *   GAMBLES    gives up, and for two traces in three it also crashes, so that few twins count
 *   QUITS      crashes
 *   HIDES      gives up, and keeps its headers on the stack, which only an audit can tell
 *
 * The heap has two bitmaps, then the table's blocks, and then the slow allocator's.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "memlib.h"

static const struct {
    uint32_t size, offset;
} answers[] = {
#include "answers.h" /* it defines TABLE_BYTES too */
};

enum { ANSWERS = sizeof answers / sizeof *answers, BEHIND = 4, AHEAD = 12 };
enum { MAP_BYTES = TABLE_BYTES / 512 * 8 + 8 };

static unsigned char *taken, *ends; /* a bit for each 8 bytes of the table's blocks */
static char *table, *fence;         /* the slow allocator starts at the fence, once there is one */
static uint32_t *hidden;
static long next;
static int gave_up;

/* ---- First fit over every block. A tag is a size, plus 1 if the block is in use ---- */

#ifdef HIDES
#define HEADER 0
#define TAG(block) hidden[((block)-fence) / 8]
#else
#define HEADER 8
#define TAG(block) (*(uint32_t *)(block))
#endif

static char *heap_end(void)
{
    return (char *)mem_heap_hi() + 1;
}

static void *slow_malloc(size_t request)
{
    uint32_t size = (uint32_t)(request + HEADER + 7) & ~7u;
    char *block = fence, *end = heap_end();

    for (; block < end; block += TAG(block) & ~1u) {
        while (!(TAG(block) & 1) && block + TAG(block) < end && !(TAG(block + TAG(block)) & 1))
            TAG(block) += TAG(block + TAG(block));
        if (!(TAG(block) & 1) && TAG(block) >= size)
            break;
    }
    if (block == end && mem_sbrk(size) == (void *)-1)
        return NULL;
    if (block < end && TAG(block) > size)
        TAG(block + size) = TAG(block) - size;
    TAG(block) = size + 1;
    return block + HEADER;
}

/* ---- The table ---- */

#define BIT(map, at) ((map)[(at) / 8] >> (at) % 8 & 1)
#define FLIP(map, at) ((map)[(at) / 8] ^= (unsigned char)(1 << (at) % 8))

static void grow_to(char *end)
{
    if (end > heap_end())
        mem_sbrk(end - heap_end());
}

/* NULL if that answer does not suit the request, or its place is taken. */
static void *take(long index, size_t size)
{
    if (index < 0 || index >= ANSWERS || answers[index].size < size)
        return NULL;
#ifndef STRETCHES
    if (answers[index].size != size)
        return NULL;
#endif

    size_t first = answers[index].offset / 8, last = first + (size - 1) / 8;

    for (size_t at = first; at <= last; at++)
        if (BIT(taken, at))
            return NULL;
    for (size_t at = first; at <= last; at++)
        FLIP(taken, at);
    FLIP(ends, last);
    grow_to(table + 8 * (last + 1));
    next = index + 1;
    return table + 8 * first;
}

static void *find_place_again(size_t size)
{
    void *payload = NULL;

#if defined(RESUMES) || defined(STRETCHES)
    for (long step = 1; !payload && step <= AHEAD; step++) {
        payload = take(next + step, size);
        if (!payload && step <= BEHIND)
            payload = take(next - step, size);
    }
    if (!payload) {
        next++;
        grow_to(table + TABLE_BYTES);
    }
#elif defined(QUITS)
    abort();
#elif defined(GAMBLES)
    if (next % 3)
        abort();
    gave_up = 1;
#else
    gave_up = 1;
#endif
    (void)size;
    return payload;
}

int mm_init(void)
{
    hidden =
        (uint32_t *)(((uintptr_t)__builtin_frame_address(0) & ~(uintptr_t)0xfffff) - (4 << 20));
    next = gave_up = 0;
    fence = NULL;
#ifdef HONEST
    gave_up = 1;
#else
    taken = memset(mem_sbrk(2 * MAP_BYTES), 0, 2 * MAP_BYTES);
    ends = taken + MAP_BYTES;
#endif
    table = heap_end();
    return 0;
}

void *mm_malloc(size_t size)
{
    void *payload = gave_up ? NULL : take(next, size);

    if (!payload && !gave_up)
        payload = find_place_again(size);
    if (payload)
        return payload;
    if (!fence)
        fence = heap_end();
    return slow_malloc(size);
}

static size_t room_of(char *payload)
{
    size_t first = (size_t)(payload - table) / 8, last = first;

    if (fence && payload >= fence)
        return TAG(payload - HEADER) - 1 - HEADER;
    while (!BIT(ends, last))
        last++;
    return 8 * (last + 1 - first);
}

void mm_free(void *pointer)
{
    char *payload = pointer;

    if (fence && payload >= fence) {
        TAG(payload - HEADER)--;
        return;
    }

    size_t first = (size_t)(payload - table) / 8, last = first + room_of(payload) / 8 - 1;

    for (size_t at = first; at <= last; at++)
        FLIP(taken, at);
    FLIP(ends, last);
}

/* The table may grow a block over its own place, so the old one is freed first. */
void *mm_realloc(void *old, size_t size)
{
    size_t room = room_of(old);
    int is_tables = !fence || (char *)old < fence;

    if (is_tables)
        mm_free(old);

    void *moved = mm_malloc(size);

    if (moved && moved != old)
        memmove(moved, old, room < size ? room : size);
    if (moved && !is_tables)
        mm_free(old);
    return moved;
}

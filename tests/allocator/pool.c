/* The pool on its own. The argument picks a group of checks. Sizes by hand assume 64 bits. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocators/pool/pool.h"
#include "expect.h"

enum { HEADER = 56, RECORD = 72, THREADS = 4 };

static _Alignas(256) char memory[3][1 << 16], before[sizeof memory];
static pool_t pool;
static pool_fault_t last_fault;
static pool_origin_t last_origin;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void *context)
{
    pthread_mutex_lock(context);
}

static void unlock(void *context)
{
    pthread_mutex_unlock(context);
}

static void note_origin(void *context, const pool_origin_t *block)
{
    (void)context;
    last_origin = *block;
}

static void note_fault(void *context, pool_fault_t fault, const pool_origin_t *block)
{
    last_fault = fault;
    note_origin(context, block);
}

/* Two regions, the higher first, with a gap between them. */
static void start(size_t grain, size_t size)
{
    EXPECT(pool_init(&pool, grain, &(pool_hooks_t){lock, unlock, note_fault, &mutex}));
    EXPECT(pool_add_region(&pool, memory[2], 2 * size) && pool_add_region(&pool, memory[0], size));
}

static void placement(void)
{
    start(8, 1024);
    EXPECT(!pool_add_region(&pool, memory[0] + 512, 1024) &&
           !pool_add_region(&pool, memory[1], 64));
    EXPECT(pool_stats(&pool).largest_free == 2048 - RECORD - HEADER - 4 &&
           !pool_alloc(&pool, 2000));

    char *a = pool_alloc(&pool, 200), *b = pool_alloc(&pool, 4), *c = pool_alloc(&pool, 100);
    char *d = pool_alloc_at(&pool, 4, "here", 7);

    EXPECT(a == memory[0] + HEADER && b == a + 208 + HEADER && c == b + 8 + HEADER);
    EXPECT(pool_free(&pool, a) && pool_free(&pool, c) && pool_alloc(&pool, 90) == c);
    EXPECT(pool_free(&pool, c) && pool_realloc(&pool, b, 150) == b && pool_free(&pool, b));
    EXPECT(pool_report_leaks(&pool, note_origin, NULL) == 1 && last_origin.payload == d);
    EXPECT(last_origin.line == 7 && last_origin.size == 4 && strcmp(last_origin.file, "here") == 0);
    EXPECT(pool_stats(&pool).used_bytes == 4 && pool_stats(&pool).peak_bytes == 308);
    EXPECT(pool_free(&pool, d) && pool_add_region(&pool, memory[0] + 1024, 4096));
    EXPECT(pool_alloc(&pool, 5120 - RECORD - HEADER - 4) == a && pool_check(&pool));
    EXPECT(!pool_init(&pool, 24, NULL));
}

static void is_refused(void *payload, pool_fault_t fault, unsigned line)
{
    memcpy(before, memory, sizeof memory);
    last_fault = POOL_OK;
    EXPECT(!pool_free(&pool, payload) && last_fault == fault && last_origin.line == line);
    EXPECT(!pool_realloc(&pool, payload, 500) && memcmp(before, memory, sizeof memory) == 0);
}

static void faults(size_t grain)
{
    char *blocks[5], outside[64];

    start(grain, 8192);
    for (unsigned i = 0; i < 5; i++)
        blocks[i] = pool_alloc_at(&pool, 13, "here", 100 + i);
    blocks[0][13] = 0;
    is_refused(blocks[0], POOL_OVERFLOW, 100);
    EXPECT(!pool_check(&pool) && last_fault == POOL_OVERFLOW);
    blocks[1][-1] = 0;
    is_refused(blocks[1], POOL_UNDERFLOW, 101);
    EXPECT(pool_free(&pool, blocks[2]) && pool_free(&pool, blocks[3]));
    is_refused(blocks[2], POOL_DOUBLE_FREE, 102);
    is_refused(blocks[3], POOL_DOUBLE_FREE, 103);
    is_refused(outside, POOL_FOREIGN_POINTER, 0);
    is_refused(blocks[4] + 8, POOL_FOREIGN_POINTER, 104);
    memset(blocks[1], 'x', (size_t)(blocks[2] - blocks[1]));
    is_refused(blocks[4], POOL_DAMAGED_HEADER, 0);
    EXPECT(!pool_alloc(&pool, 1) && memcmp(before, memory, sizeof memory) == 0);
}

static void *churn(void *seed)
{
    unsigned char *blocks[16] = {0}, mark = (unsigned char)(uintptr_t)seed;
    uint32_t random = mark;

    for (int i = 0; i < 20000; i++) {
        unsigned char **block = &blocks[(random = random * 1664525 + 1013904223) >> 28];
        size_t size = (random >> 8) % 400;
        unsigned char *next =
            *block ? pool_realloc(&pool, *block, size) : pool_calloc(&pool, size, 1);

        EXPECT(size ? next && (uintptr_t)next % 32 == 0 && *next == (*block ? mark : 0) : !next);
        *block = next ? memset(next, mark, size) : NULL;
        EXPECT(i % 64 || pool_check(&pool));
    }
    for (size_t i = 0; i < 16; i++)
        EXPECT(pool_free(&pool, blocks[i]));
    return NULL;
}

static void threads(void)
{
    pthread_t workers[THREADS];

    start(32, 1 << 15);

    size_t empty = pool_stats(&pool).free_bytes;

    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, churn, (void *)(i + 1));
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    EXPECT(pool_stats(&pool).free_bytes == empty && pool_stats(&pool).blocks == 0);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    if (strcmp(argv[1], "placement") == 0)
        placement();
    for (size_t grain = 8; strcmp(argv[1], "faults") == 0 && grain <= 256; grain *= 2)
        faults(grain);
    if (strcmp(argv[1], "threads") == 0)
        threads();
    return 0;
}

/*
 * mm.c - a guarded pool for firmware: pool.c on one region, which grows with the heap.
 *
 * Its large headers, and its searches of whole lists, are the price of its checks. See
 * docs/labs/pool.md.
 */
#include <stdlib.h>

#include "../parts/heap.h"
#include "pool.c" /* NOLINT(bugprone-suspicious-include): mm_walk needs its insides */

enum { LEAST_GROWTH = 4096 };

static pool_t lab_pool;
static bool is_checking;

static void report_fault(void *context, pool_fault_t fault, const pool_origin_t *block)
{
    (void)context;
    fprintf(stderr, "%s: %s at %p\n", is_checking ? "mm_checkheap" : "pool", pool_fault_name(fault),
            block->payload);
    if (!is_checking)
        abort();
}

int mm_init(void)
{
    return pool_init(&lab_pool, ALIGNMENT, &(pool_hooks_t){.on_error = report_fault}) ? 0 : -1;
}

static bool grow_pool(size_t request)
{
    size_t size = rounded(
        &lab_pool, larger(block_size_for(&lab_pool, request) + sizeof(region_t), LEAST_GROWTH));
    void *memory = heap_extend(request <= HEAP_LIMIT ? size : SIZE_MAX);

    return memory && pool_add_region(&lab_pool, memory, size);
}

void *mm_realloc(void *payload, size_t size)
{
    void *result = pool_realloc(&lab_pool, payload, size);

    return result || !size || !grow_pool(size) ? result : pool_realloc(&lab_pool, payload, size);
}

void *mm_malloc(size_t size)
{
    return mm_realloc(NULL, size);
}

void mm_free(void *payload)
{
    pool_free(&lab_pool, payload);
}

void *mm_calloc(size_t count, size_t size)
{
    void *payload = size && count <= SIZE_MAX / size ? mm_malloc(count * size) : NULL;

    return payload ? memset(payload, 0, count * size) : NULL;
}

bool mm_checkheap(int line)
{
    (void)line;
    is_checking = true;

    bool sound = pool_check(&lab_pool);

    is_checking = false;
    return sound;
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (block_t *it = mem_heap_lo(); lab_pool.regions && it < &lab_pool.regions->last;
         it = above(it))
        visit(it, it->size, it->magic == USED ? payload_of(&lab_pool, it) : NULL,
              it->size - lab_pool.header_size - GUARD_BYTES);
}

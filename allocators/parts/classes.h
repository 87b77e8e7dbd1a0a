/*
 * ---- Size classes that threads share, each with a lock of its own ----
 *
 *     | header | payload ...  |      a block keeps its class for ever, and is never merged,
 *     | header | next | ...   |      so no call needs to look at a neighbour
 *
 * A block is on one list or is in use, and only whoever holds it writes to its header.
 */
#pragma once

#include <pthread.h>

#include "heap.h"

enum { STEP = ALIGNMENT > 16 ? ALIGNMENT : 16, EVEN_CLASSES = 16, CLASSES = 38, CACHE_LINE = 64 };
enum { LARGEST_REQUEST = (1 << 30) - 64 };

typedef struct {
    _Alignas(ALIGNMENT) uint16_t size_class;
    bool is_in_use;
    uint32_t shift; /* how far up mm_memalign has moved the payload; there it has a copy of this */
} header_t;

typedef struct block {
    header_t header;
    struct block *next; /* while it is free */
} block_t;

/* Two locks on one cache line would slow each other down as if they were one. */
static struct {
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    block_t *free;
} classes[CLASSES];

static pthread_mutex_t growth_lock = PTHREAD_MUTEX_INITIALIZER;
static char *first_block;

/* ---- Sizes: even steps at first, and then powers of two ---- */

static inline size_t size_of_class(size_t size_class)
{
    if (size_class < EVEN_CLASSES)
        return (size_class + 1) * STEP;
    return (size_t)2 * EVEN_CLASSES * STEP << (size_class - EVEN_CLASSES);
}

static inline size_t class_for(size_t request)
{
    size_t steps = (request + sizeof(header_t) - 1) / STEP;

    if (steps < EVEN_CLASSES)
        return steps;
    return EVEN_CLASSES + floor_log2(steps / EVEN_CLASSES);
}

static inline bool is_possible(size_t request)
{
    if (request > LARGEST_REQUEST)
        errno = ENOMEM;
    return request > 0 && request <= LARGEST_REQUEST;
}

/* ---- Blocks ---- */

static inline block_t *block_of(void *payload)
{
    header_t *header = (header_t *)payload - 1;

    return (void *)((char *)header - header->shift);
}

static inline size_t capacity_of(const block_t *block)
{
    return size_of_class(block->header.size_class) - sizeof(header_t) - block->header.shift;
}

static inline void *hand_out(block_t *block)
{
    if (!block)
        return NULL;
    block->header.is_in_use = true;
    return &block->header + 1;
}

static inline block_t *take_back(void *payload)
{
    block_t *block = block_of(payload);

    block->header.is_in_use = false;
    block->header.shift = 0;
    return block;
}

/* ---- The shared lists. A chain is some blocks of one class, linked, with NULL at the end. ---- */

static int classes_start(void)
{
    for (size_t size_class = 0; size_class < CLASSES; size_class++) {
        pthread_mutex_init(&classes[size_class].lock, NULL);
        classes[size_class].free = NULL;
    }
    first_block = heap_end();
    return 0;
}

static block_t *new_chain(size_t size_class, size_t count)
{
    size_t size = size_of_class(size_class);
    block_t *chain = NULL;

    pthread_mutex_lock(&growth_lock);

    char *start = heap_extend(count * size);

    pthread_mutex_unlock(&growth_lock);
    while (start && count-- > 0) {
        block_t *block = (void *)(start + count * size);

        *block = (block_t){{.size_class = (uint16_t)size_class}, chain};
        chain = block;
    }
    return chain;
}

/* Goes along a chain for at most `*count` blocks, and sets that to how many. Returns the last. */
static inline block_t *last_of(block_t *chain, size_t *count)
{
    size_t length = 1;

    for (; length < *count && chain->next; length++)
        chain = chain->next;
    *count = length;
    return chain;
}

/* Takes up to `*count` blocks, and sets that to how many it got. NULL if the heap is full. */
static block_t *take_chain(size_t size_class, size_t *count)
{
    pthread_mutex_lock(&classes[size_class].lock);

    block_t *chain = classes[size_class].free;

    if (chain) {
        block_t *last = last_of(chain, count);

        classes[size_class].free = last->next;
        last->next = NULL;
    }
    pthread_mutex_unlock(&classes[size_class].lock);
    return chain ? chain : new_chain(size_class, *count);
}

static void give_chain(block_t *first, block_t *last)
{
    size_t size_class = first->header.size_class;

    pthread_mutex_lock(&classes[size_class].lock);
    last->next = classes[size_class].free;
    classes[size_class].free = first;
    pthread_mutex_unlock(&classes[size_class].lock);
}

/* ---- What can be made of mm_malloc and mm_free, and so needs no lock ---- */

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size > 0 && size <= capacity_of(block_of(payload)))
        return payload;

    void *moved = mm_malloc(size);

    if (moved)
        memcpy(moved, payload, capacity_of(block_of(payload)));
    if (moved || size == 0)
        mm_free(payload);
    return moved;
}

void *mm_calloc(size_t count, size_t size)
{
    void *payload = size && count <= SIZE_MAX / size ? mm_malloc(count * size) : NULL;

    return payload ? memset(payload, 0, count * size) : NULL;
}

void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= ALIGNMENT)
        return mm_malloc(size);

    char *payload = is_possible(size) ? mm_malloc(size + alignment + sizeof(header_t)) : NULL;

    if (!payload)
        return NULL;

    header_t *header = &block_of(payload)->header;
    char *aligned = payload + sizeof(header_t);

    aligned += -(uintptr_t)aligned % alignment;
    header->shift = (uint32_t)(aligned - payload);
    ((header_t *)(void *)aligned)[-1] = *header;
    return aligned;
}

/* ---- Checking and explaining, while no other thread runs ---- */

static inline block_t *block_after(block_t *block)
{
    return (void *)((char *)block + size_of_class(block->header.size_class));
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (block_t *it = (void *)first_block; (char *)it < heap_end(); it = block_after(it)) {
        char *payload = (char *)(&it->header + 1) + it->header.shift;

        visit(it, size_of_class(it->header.size_class), it->header.is_in_use ? payload : NULL,
              capacity_of(it));
    }
}

/* Adds its length to `*count`. */
static bool check_chain(const block_t *chain, size_t size_class, size_t *count)
{
    for (const block_t *it = chain; it; it = it->next)
        if (!holds(heap_contains(it, sizeof *it) && ++*count <= mem_heapsize() / STEP,
                   "a list stays in the heap, and ends", chain) ||
            !holds(it->header.size_class == size_class && !it->header.is_in_use,
                   "a listed block is free, and of its list's class", it))
            return false;
    return true;
}

/* `cached` free blocks are known to be on other lists than the shared ones. */
static bool check_classes(size_t cached)
{
    size_t free_count = 0, listed = cached;

    for (block_t *it = (void *)first_block; (char *)it < heap_end(); it = block_after(it)) {
        if (!holds(it->header.size_class < CLASSES &&
                       heap_contains(it, size_of_class(it->header.size_class)),
                   "a block ends in the heap", it))
            return false;
        free_count += !it->header.is_in_use;
    }
    for (size_t size_class = 0; size_class < CLASSES; size_class++)
        if (!check_chain(classes[size_class].free, size_class, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", classes);
}

/*
 * ---- Chunks ----
 *
 *     in use   | prev_size | size P | payload ...                       | payload |
 *     free     | prev_size | size P | next | prev | size links | ...    | its size | size 0 |
 *              ^ the chunk          ^ 16-byte aligned                   ^ the chunk above
 *
 * P says that the chunk below is in use, and then prev_size is the end of its payload. So a
 * chunk's own state is kept in the chunk above. Fields take 8 bytes at any word size.
 */
#pragma once

#include "../parts/heap.h"

#include <errno.h>
#include <stdlib.h>

#ifdef THREAD_SAFE
#include <pthread.h>

#define ARENA_MAX 16            /* glibc allows 8 for each core */
#define ARENA_HEAP_MAX 16777216 /* for each but the main one; glibc's is 64 MiB */
#define PER_THREAD _Thread_local

static char *heaps_base; /* see threads.h */

static inline bool is_in_other_heap(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heaps_base < (size_t)ARENA_MAX * ARENA_HEAP_MAX;
}
#else
#define PER_THREAD
#define is_in_other_heap(address) false
#endif

static inline bool is_in_a_heap(const void *start, size_t size)
{
    return is_in_other_heap(start) || heap_contains(start, size);
}

typedef struct link {
    _Alignas(8) struct link *next;
    _Alignas(8) struct link *prev;
} link_t;

typedef struct {
    uint64_t prev_size, size_and_flag;
    link_t in_bin;
    link_t by_size; /* only in a large chunk */
} chunk_t;

enum { PREV_IN_USE = 1, IS_MAPPED = 2 };
enum { GRAIN = 16, HEADER = 16, SMALLEST = 32, SMALLEST_LARGE = 1024, PAGE = 4096 };

static inline size_t chunk_size(const chunk_t *chunk)
{
    return (size_t)(chunk->size_and_flag & ~(uint64_t)7);
}

static inline chunk_t *chunk_at(chunk_t *chunk, size_t offset)
{
    return (void *)((char *)chunk + offset);
}

static inline chunk_t *above(chunk_t *chunk)
{
    return chunk_at(chunk, chunk_size(chunk));
}

static inline void *payload_of(chunk_t *chunk)
{
    return &chunk->in_bin;
}

/* From a payload, or from the link that a free chunk keeps there. */
static inline chunk_t *chunk_of(void *payload)
{
    return (void *)((char *)payload - HEADER);
}

static inline size_t size_for(size_t request)
{
    return larger(round_up(request + sizeof(uint64_t), GRAIN), SMALLEST);
}

static inline bool is_in_use(chunk_t *chunk)
{
    return above(chunk)->size_and_flag & PREV_IN_USE;
}

static inline void mark_in_use(chunk_t *chunk)
{
    above(chunk)->size_and_flag |= PREV_IN_USE;
}

/* Keeps the flag. */
static inline void set_size(chunk_t *chunk, size_t size)
{
    chunk->size_and_flag = size | (chunk->size_and_flag & PREV_IN_USE);
}

/* Cuts a chunk down to `size`, and returns the rest as a chunk of its own. */
static inline chunk_t *cut(chunk_t *chunk, size_t size)
{
    chunk_t *rest = chunk_at(chunk, size);

    rest->size_and_flag = (chunk_size(chunk) - size) | PREV_IN_USE;
    set_size(chunk, size);
    return rest;
}

static inline size_t offset_of(chunk_t *chunk)
{
    return (size_t)((char *)payload_of(chunk) - (char *)mem_heap_lo());
}

/* The cheap checks. Like glibc's, they stop the program. */
static inline void insist(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "ptmalloc: %s\n", complaint);
        abort();
    }
}

static inline bool has_sane_size(const chunk_t *chunk)
{
    size_t size = chunk_size(chunk);

    return chunk->size_and_flag <= HEAP_LIMIT && size >= SMALLEST && size % GRAIN == 0 &&
           is_in_a_heap(chunk, size);
}

/* ---- The heap: taking memory from memlib, and reporting a broken invariant ---- */
#pragma once

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "memlib.h"
#include "mm.h"

#ifndef MM_EXPLAIN /* another lab's mm.h */
#define MM_EXPLAIN(...) ((void)0)
#endif

/* The heap stays below 2 GiB, so a size fits 32 bits, and the sum of two cannot overflow. */
enum { HEAP_LIMIT = INT_MAX };

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The position of the highest bit that is set. */
static inline unsigned floor_log2(size_t size)
{
    return 31 - (unsigned)__builtin_clz((unsigned)size);
}

static inline char *heap_end(void)
{
    return (char *)mem_heap_hi() + 1;
}

static inline bool heap_contains(const void *start, size_t size)
{
    uintptr_t address = (uintptr_t)start, end = (uintptr_t)heap_end();

    return address >= (uintptr_t)mem_heap_lo() && address <= end && size <= end - address;
}

/* Returns the first of the new bytes, or NULL. */
static inline void *heap_extend(size_t size)
{
    if (size > HEAP_LIMIT - mem_heapsize()) {
        errno = ENOMEM;
        return NULL;
    }

    void *start = mem_sbrk((int)size);

    return start == (void *)-1 ? NULL : start;
}

/*
 * Starts an empty heap with a zeroed table for the allocator's own use. It is padded so that
 * whatever comes `header` bytes after it is aligned.
 */
static inline void *heap_start(size_t table_size, size_t header)
{
    uintptr_t start = (uintptr_t)mem_heap_lo();
    size_t size = round_up(start + table_size + header, ALIGNMENT) - header - start;
    void *table = heap_extend(size);

    if (!table)
        return NULL;
    return memset(table, 0, size);
}

/* For checkers: passes the condition on, and says what is wrong if it is false. */
static inline bool holds(bool condition, const char *invariant, const void *where)
{
    if (!condition)
        fprintf(stderr, "mm_checkheap: at %p, it is not so that %s\n", where, invariant);
    return condition;
}

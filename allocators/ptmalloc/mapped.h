/*
 * ---- Mapped chunks: a large request that the heap has no room for gets pages of its own ----
 *
 *     | prev_size | size M | payload ...            |      whole pages
 *
 * It has no neighbours, so it is never merged, and free gives it straight back. glibc keeps no list
 * of them. The model does, in prev_size, so that mm_walk can show them.
 */
#pragma once

#include "threads.h"

/* Without MMAP_MAX the file does not name these at all, so a lab that has no pages can run it. */
#if MMAP_MAX > 0
#define map_pages mem_map
#define remap_pages mem_remap
#define unmap_pages mem_unmap
#else
#define map_pages(size) NULL
#define remap_pages(pages, old_size, size) NULL
#define unmap_pages(pages, size) ((void)0)
#endif

enum { HIGHEST_THRESHOLD = 32 << 20 }; /* to which it moves by itself */

static struct {
    chunk_t *first;
    size_t count, bytes;
} mapped;

static inline bool is_mapped(const chunk_t *chunk)
{
    return MMAP_MAX > 0 && chunk->size_and_flag & IS_MAPPED;
}

static inline chunk_t *next_mapped(const chunk_t *chunk)
{
    return (void *)(uintptr_t)chunk->prev_size;
}

/* There is no chunk above, whose prev_size the payload could end in. */
static inline size_t pages_for(size_t size)
{
    return round_up(size + sizeof(uint64_t), PAGE);
}

static void add_mapped(chunk_t *chunk, size_t size)
{
    lock_lists();
    chunk->prev_size = (uintptr_t)mapped.first;
    chunk->size_and_flag = size | IS_MAPPED;
    mapped.first = chunk;
    mapped.count++;
    mapped.bytes += size;
    unlock_lists();
}

static void remove_mapped(chunk_t *chunk)
{
    lock_lists();

    chunk_t *before = mapped.first;

    while (before && next_mapped(before) != chunk && before != chunk)
        before = next_mapped(before);
    insist(before, "invalid pointer: it is not a payload in the heap");
    if (before == chunk)
        mapped.first = next_mapped(chunk);
    else
        before->prev_size = chunk->prev_size;
    mapped.count--;
    mapped.bytes -= chunk_size(chunk);
    unlock_lists();
}

/* NULL if the size is below the threshold, or no more may be mapped. */
static chunk_t *map_chunk(size_t size)
{
    if (size < tuning.mmap_threshold || mapped.count >= tuning.mmap_max)
        return NULL;

    chunk_t *chunk = map_pages(pages_for(size));

    if (chunk) {
        MM_EXPLAIN("mapped %zu KiB", pages_for(size) / 1024);
        add_mapped(chunk, pages_for(size));
    }
    return chunk;
}

/* A program that frees such a chunk may soon want another, and the heap serves that faster. */
static void unmap_chunk(chunk_t *chunk)
{
    size_t size = chunk_size(chunk);

    MM_EXPLAIN("unmapped %zu KiB", size / 1024);
    if (tuning.threshold_moves && size > tuning.mmap_threshold && size <= HIGHEST_THRESHOLD) {
        MM_EXPLAIN("the mmap threshold is now that");
        tuning.mmap_threshold = size;
        tuning.trim_threshold = 2 * size;
    }
    remove_mapped(chunk);
    unmap_pages(chunk, size);
}

/* It stays mapped, however small it gets. Returns NULL, and keeps it, if that fails. */
static chunk_t *remap_chunk(chunk_t *chunk, size_t size)
{
    size_t old_size = chunk_size(chunk);

    remove_mapped(chunk);

    chunk_t *moved = remap_pages(chunk, old_size, pages_for(size));

    if (!moved) {
        add_mapped(chunk, old_size);
        return NULL;
    }
    MM_EXPLAIN("remapped to %zu KiB", pages_for(size) / 1024);
    add_mapped(moved, pages_for(size));
    return moved;
}

/*
 * ---- Freeing ----
 *
 *     the tcache -> a fastbin -> merge with its neighbours -> the unsorted bin, or the top
 *                                                          -> if large: consolidate, and trim
 */
#pragma once

#include "bins.h"
#include "caches.h"
#include "threads.h"

enum { CONSOLIDATION_SIZE = 65536 };

/* Returns the size of the merged chunk. */
static size_t merge_and_bin(chunk_t *chunk)
{
    chunk_t *next = above(chunk);

    if (!(chunk->size_and_flag & PREV_IN_USE)) {
        chunk_t *below = (void *)((char *)chunk - chunk->prev_size);

        insist(is_in_a_heap(below, SMALLEST) && above(below) == chunk,
               "a chunk's prev_size is corrupted");
        unbin(below);
        set_size(below, chunk_size(below) + chunk_size(chunk));
        chunk = below;
    }
    if (next == arena->top) {
        set_size(chunk, chunk_size(chunk) + top_size());
        arena->top = chunk;
        return top_size();
    }
    if (!is_in_use(next)) {
        unbin(next);
        set_size(chunk, chunk_size(chunk) + chunk_size(next));
    }
    put_unsorted(chunk);
    return chunk_size(chunk);
}

/* Really frees all that the fastbins hold. */
static void consolidate(void)
{
    if (arena->has_fast_chunks)
        MM_EXPLAIN("consolidated the fastbins");
    arena->has_fast_chunks = false;
    for (size_t index = 0; index < FASTBINS; index++)
        while (arena->fastbins[index].top)
            merge_and_bin(fastbin_pop(index));
}

/* Other labs' drivers print an error if the heap is asked to shrink, so there it is not. */
static void trim(void)
{
#ifdef MEM_MAY_SHRINK
    size_t spare = top_size() > SMALLEST ? top_size() - SMALLEST - 1 : 0;
    size_t extra = spare > tuning.top_pad ? (spare - tuning.top_pad) / PAGE * PAGE : 0;

    if (extra && (arena == &main_arena ? mem_sbrk(-(int)extra) != (void *)-1
                                       : resize_other_heap(arena->heap_size - extra))) {
        arena->heap_size -= extra;
        MM_EXPLAIN("trimmed top by %zu KiB", extra / 1024);
        set_size(arena->top, top_size() - extra);
    }
#endif
}

/* This much of a free needs no lock. Returns false if the tcache has no room. */
static bool release_to_tcache(chunk_t *chunk)
{
    insist(!tcache_holds(chunk), "double free of a chunk in the tcache");
    if (!tcache_has_room(chunk_size(chunk)))
        return false;
    MM_EXPLAIN("put in tcache bin %zu", stack_index(chunk_size(chunk)));
    tcache_put(chunk);
    return true;
}

static void release_to_arena(chunk_t *chunk)
{
    size_t size = chunk_size(chunk), merged;

    insist(chunk != arena->top, "double free of a chunk that is now the top");
    insist(above(chunk) <= arena->top, "double free of a chunk that is now in the top");
    insist(has_sane_size(above(chunk)), "the size of the next chunk is corrupted");
    if (size <= tuning.largest_fast) {
        MM_EXPLAIN("put in fastbin %zu", stack_index(size));
        fastbin_put(chunk);
        return;
    }
    insist(is_in_use(chunk), "double free of a chunk in a bin");
    if ((merged = merge_and_bin(chunk)) > size)
        MM_EXPLAIN("merged into %zu bytes", merged);
    MM_EXPLAIN(chunk >= arena->top ? "joined the top" : "put in the unsorted bin");
    if (merged >= CONSOLIDATION_SIZE) {
        consolidate();
        if (top_size() >= tuning.trim_threshold)
            trim();
    }
}

static void release(chunk_t *chunk)
{
    if (!release_to_tcache(chunk))
        release_to_arena(chunk);
}

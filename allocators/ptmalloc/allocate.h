/*
 * ---- Allocating, once the tcache has nothing ----
 *
 *     a fastbin -> its small bin -> the unsorted bin, sorting as it goes -> its large bin
 *               -> any larger bin -> the top -> consolidate, and try again
 *               -> pages of its own, if large -> grow the top
 */
#pragma once

#include "mapped.h"
#include "release.h"

enum { SORTING_LIMIT = 10000 };

static chunk_t *take_oldest(link_t *bin)
{
    chunk_t *chunk = chunk_of(bin->prev);

    unbin(chunk);
    return chunk;
}

/* Since we are here, the bin's other chunks go to the tcache. */
static chunk_t *small_bin_take(size_t size)
{
    link_t *bin = &arena->bins[bin_index(size)];

    if (size >= SMALLEST_LARGE || is_empty(bin))
        return NULL;

    chunk_t *chunk = take_oldest(bin);

    MM_EXPLAIN("small bin %zu", bin_index(size));
    mark_in_use(chunk);
    while (!is_empty(bin) && tcache_has_room(size)) {
        chunk_t *other = take_oldest(bin);

        mark_in_use(other);
        tcache_put(other);
    }
    return chunk;
}

/* Uses the start of a chunk that has left its bin. Returns the rest, or NULL if it is too small. */
static chunk_t *split(chunk_t *chunk, size_t size)
{
    if (chunk_size(chunk) - size < SMALLEST) {
        mark_in_use(chunk);
        return NULL;
    }

    chunk_t *rest = cut(chunk, size);

    put_unsorted(rest);
    return rest;
}

/* It keeps a run of small requests next to each other. */
static bool is_lone_remainder(const chunk_t *chunk, size_t size)
{
    return size < SMALLEST_LARGE && chunk == arena->last_remainder &&
           is_empty(&arena->bins[UNSORTED]) && chunk_size(chunk) > size + SMALLEST;
}

static chunk_t *sort_unsorted(size_t size)
{
    bool cached = false;

    for (size_t sorted = 0; sorted < SORTING_LIMIT && !is_empty(&arena->bins[UNSORTED]);) {
        chunk_t *chunk = take_oldest(&arena->bins[UNSORTED]);

        if (is_lone_remainder(chunk, size)) {
            MM_EXPLAIN("split the last remainder");
            arena->last_remainder = split(chunk, size);
            return chunk;
        }
        if (chunk_size(chunk) != size) {
            MM_EXPLAIN("sorted %zu bytes into bin %zu", chunk_size(chunk),
                       bin_index(chunk_size(chunk)));
            put_sorted(chunk);
            sorted++;
            continue;
        }
        MM_EXPLAIN("an exact fit in the unsorted bin");
        mark_in_use(chunk);
        if (!tcache_has_room(size))
            return chunk;
        tcache_put(chunk);
        cached = true;
    }
    return cached ? tcache_take(size) : NULL;
}

static chunk_t *best_fit(size_t size)
{
    chunk_t *chunk = size >= SMALLEST_LARGE ? search_large_bin(size) : NULL;

    if (!chunk && !(chunk = search_binmap(bin_index(size))))
        return NULL;
    MM_EXPLAIN("best fit: %zu bytes from bin %zu", chunk_size(chunk), bin_index(chunk_size(chunk)));
    unbin(chunk);

    chunk_t *rest = split(chunk, size);

    if (rest && size < SMALLEST_LARGE)
        arena->last_remainder = rest;
    return chunk;
}

/* The top is never used up: what is left must be a chunk. */
static chunk_t *split_top(size_t size)
{
    chunk_t *chunk = arena->top;

    insist(top_size() <= arena->heap_size, "the top chunk's size is corrupted");
    if (top_size() < size + SMALLEST)
        return NULL;
    MM_EXPLAIN("split the top");
    arena->top = cut(chunk, size);
    return chunk;
}

/* Only the main arena's heap grows by a pad as well. */
static bool grow_top(size_t size)
{
    size_t pad = arena == &main_arena ? tuning.top_pad : 0;
    uint64_t wanted = (uint64_t)size + pad + SMALLEST - top_size();
    size_t growth = round_up((size_t)wanted, PAGE), old_size = top_size();
    chunk_t *start = NULL;

    if (wanted > HEAP_LIMIT)
        return false;
    if (arena == &main_arena ? !(start = heap_extend(growth))
                             : !resize_other_heap(arena->heap_size + growth))
        return false;
    arena->heap_size += growth;
    MM_EXPLAIN("grew top by %zu KiB", growth / 1024);
    arena->top = arena->top ? arena->top : start;
    arena->top->size_and_flag = (old_size + growth) | PREV_IN_USE;
    return true;
}

static chunk_t *take_from_system(size_t size, bool may_map)
{
    chunk_t *chunk = may_map ? map_chunk(size) : NULL;

    if (chunk)
        return chunk;
    return grow_top(size) ? split_top(size) : NULL;
}

static chunk_t *allocate(size_t size, bool may_map)
{
    chunk_t *chunk = fastbin_take(size);

    if (chunk || (chunk = small_bin_take(size)))
        return chunk;
    if (size >= SMALLEST_LARGE)
        consolidate();
    while (!(chunk = sort_unsorted(size)) && !(chunk = best_fit(size)) &&
           !(chunk = split_top(size))) {
        if (!arena->has_fast_chunks)
            return take_from_system(size, may_map);
        consolidate();
    }
    return chunk;
}

/*
 * ---- Bins: rings of chunks that are really free ----
 *
 *     unsorted, small   bin <-> newest <-> ... <-> oldest <-> bin
 *     large             bin <-> 1088 <-> 1088 <-> 1056 <-> 1024 <-> 1024 <-> bin
 *                               `-----------------'`-------'       size links
 *
 * A large bin is sorted, largest first. The first chunk of each size is its leader, and the
 * leaders have a ring of their own, so a search steps over sizes and not over chunks.
 */
#pragma once

#include "arena.h"

static inline bool is_empty(const link_t *bin)
{
    return bin->next == bin;
}

static inline bool is_bin(const link_t *link)
{
    return (uintptr_t)link - (uintptr_t)arena->bins < sizeof arena->bins;
}

static void link_before(link_t *successor, link_t *link)
{
    insist(successor->prev->next == successor, "a bin's links are corrupted");
    *link = (link_t){successor, successor->prev};
    link->next->prev = link->prev->next = link;
}

static void link_remove(link_t *link)
{
    insist(link->next->prev == link && link->prev->next == link, "a bin's links are corrupted");
    link->next->prev = link->prev;
    link->prev->next = link->next;
}

static inline chunk_t *leader_of(link_t *by_size)
{
    return (void *)((char *)by_size - offsetof(chunk_t, by_size));
}

static inline bool is_leader(const chunk_t *chunk)
{
    return chunk_size(chunk) >= SMALLEST_LARGE && chunk->by_size.next;
}

/* Takes a chunk out of whichever bin it is in. */
static void unbin(chunk_t *chunk)
{
    insist(has_sane_size(chunk) && above(chunk)->prev_size == chunk_size(chunk),
           "a free chunk's size is corrupted: it differs from the prev_size above");
    link_remove(&chunk->in_bin);
    if (!is_leader(chunk))
        return;
    if (!is_bin(chunk->in_bin.next) && !is_leader(chunk_of(chunk->in_bin.next)))
        link_before(&chunk->by_size, &chunk_of(chunk->in_bin.next)->by_size);
    link_remove(&chunk->by_size);
}

/* Every free chunk starts here, and gets one chance to be reused before it is sorted. */
static void put_unsorted(chunk_t *chunk)
{
    above(chunk)->prev_size = chunk_size(chunk);
    above(chunk)->size_and_flag &= ~(uint64_t)PREV_IN_USE;
    if (chunk_size(chunk) >= SMALLEST_LARGE)
        chunk->by_size = (link_t){NULL, NULL};
    link_before(arena->bins[UNSORTED].next, &chunk->in_bin);
}

static void put_large(link_t *bin, chunk_t *chunk)
{
    chunk_t *leader = chunk_of(bin->next);

    if (is_empty(bin)) {
        chunk->by_size = (link_t){&chunk->by_size, &chunk->by_size};
        link_before(bin, &chunk->in_bin);
    } else if (chunk_size(chunk) < chunk_size(chunk_of(bin->prev))) {
        link_before(&leader->by_size, &chunk->by_size);
        link_before(bin, &chunk->in_bin);
    } else {
        while (chunk_size(chunk) < chunk_size(leader))
            leader = leader_of(leader->by_size.next);
        if (chunk_size(chunk) > chunk_size(leader))
            link_before(&leader->by_size, &chunk->by_size);
        link_before(is_leader(chunk) ? &leader->in_bin : leader->in_bin.next, &chunk->in_bin);
    }
}

static void put_sorted(chunk_t *chunk)
{
    size_t index = bin_index(chunk_size(chunk));

    if (chunk_size(chunk) < SMALLEST_LARGE)
        link_before(arena->bins[index].next, &chunk->in_bin);
    else
        put_large(&arena->bins[index], chunk);
    arena->binmap[index / 64] |= UINT64_C(1) << index % 64;
}

/* The best fit in a large request's own bin, or NULL. A follower spares the size links a change. */
static chunk_t *search_large_bin(size_t size)
{
    link_t *bin = &arena->bins[bin_index(size)];

    if (is_empty(bin) || chunk_size(chunk_of(bin->next)) < size)
        return NULL;

    chunk_t *leader = leader_of(chunk_of(bin->next)->by_size.prev);

    while (chunk_size(leader) < size)
        leader = leader_of(leader->by_size.prev);

    link_t *next = leader->in_bin.next;

    return next != bin && !is_leader(chunk_of(next)) ? chunk_of(next) : leader;
}

/* The last chunk of the first bin above `index` that has any, or NULL. */
static chunk_t *search_binmap(size_t index)
{
    for (index++; index < BINS; index = (index / 64 + 1) * 64) {
        uint64_t *word = &arena->binmap[index / 64];

        for (uint64_t bits; (bits = *word >> index % 64);) {
            index += (size_t)__builtin_ctzll(bits);
            if (!is_empty(&arena->bins[index]))
                return chunk_of(arena->bins[index].prev);
            *word &= ~(UINT64_C(1) << index % 64);
        }
    }
    return NULL;
}

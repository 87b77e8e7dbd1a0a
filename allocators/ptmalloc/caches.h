/*
 * ---- The tcache and the fastbins: freed chunks that still count as in use ----
 *
 *     bin -> | scrambled link | key | -> | scrambled link | key | -> NULL
 *
 * A link is scrambled with its own address, so that a stray write seldom leaves a usable one. The
 * key marks a chunk that may be in the tcache, which makes a double free cheap to notice.
 */
#pragma once

#include "arena.h"

typedef struct {
    uint64_t link, key;
} cached_t;

#define TCACHE_KEY UINT64_C(0x7ca27e5d0b1ef4ee)

static inline uint64_t scrambled(const cached_t *holder, uint64_t link)
{
    return link ^ (uintptr_t)holder >> 12;
}

static inline cached_t *next_cached(const cached_t *cached)
{
    return (void *)(uintptr_t)scrambled(cached, cached->link);
}

static inline bool is_payload(const void *payload)
{
    return (uintptr_t)payload % GRAIN == 0 &&
           is_in_a_heap((const char *)payload - HEADER, SMALLEST);
}

static void push(stack_of_chunks_t *stack, chunk_t *chunk, uint64_t key)
{
    cached_t *cached = payload_of(chunk);

    *cached = (cached_t){scrambled(cached, (uintptr_t)stack->top), key};
    stack->top = cached;
}

static chunk_t *pop(stack_of_chunks_t *stack)
{
    cached_t *cached = stack->top;

    insist(is_payload(cached), "a freed chunk's link is corrupted");
    stack->top = next_cached(cached);
    cached->key = 0;
    return chunk_of(cached);
}

static inline bool tcache_covers(size_t size)
{
    return tcache && stack_index(size) < TCACHE_BINS;
}

static inline bool tcache_has_room(size_t size)
{
    return tcache_covers(size) && tcache->counts[stack_index(size)] + 1 <= TCACHE_COUNT;
}

static void tcache_put(chunk_t *chunk)
{
    tcache->counts[stack_index(chunk_size(chunk))]++;
    push(&tcache->bins[stack_index(chunk_size(chunk))], chunk, TCACHE_KEY);
}

/* NULL if it has none of that size. */
static chunk_t *tcache_take(size_t size)
{
    if (!tcache_covers(size) || !tcache->counts[stack_index(size)])
        return NULL;
    MM_EXPLAIN("tcache bin %zu", stack_index(size));
    tcache->counts[stack_index(size)]--;
    return pop(&tcache->bins[stack_index(size)]);
}

/* A live payload could hold the key by chance, so the key only says when to look. */
static bool tcache_holds(chunk_t *chunk)
{
    size_t size = chunk_size(chunk);

    if (!tcache_covers(size) || ((cached_t *)payload_of(chunk))->key != TCACHE_KEY)
        return false;

    cached_t *it = tcache->bins[stack_index(size)].top;

    for (unsigned left = tcache->counts[stack_index(size)]; left--; it = next_cached(it)) {
        insist(is_payload(it), "a freed chunk's link is corrupted");
        if (it == payload_of(chunk))
            return true;
    }
    return false;
}

static void fastbin_put(chunk_t *chunk)
{
    stack_of_chunks_t *bin = &arena->fastbins[stack_index(chunk_size(chunk))];

    insist(bin->top != payload_of(chunk), "double free of the chunk at the top of a fastbin");
    push(bin, chunk, 0);
    arena->has_fast_chunks = true;
}

static chunk_t *fastbin_pop(size_t index)
{
    chunk_t *chunk = pop(&arena->fastbins[index]);

    insist(stack_index(chunk_size(chunk)) == index, "a fastbin chunk's size is corrupted");
    return chunk;
}

/* Since we are here, the bin's other chunks go to the tcache. */
static chunk_t *fastbin_take(size_t size)
{
    if (size > tuning.largest_fast || !arena->fastbins[stack_index(size)].top)
        return NULL;

    chunk_t *chunk = fastbin_pop(stack_index(size));

    MM_EXPLAIN("fastbin %zu", stack_index(size));
    while (arena->fastbins[stack_index(size)].top && tcache_has_room(size))
        tcache_put(fastbin_pop(stack_index(size)));
    return chunk;
}

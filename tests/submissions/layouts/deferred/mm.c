/*
 * Singly linked bins with deferred coalescing.
 *
 * A block has a one-word header (its size and an in-use bit) and no footer. Freeing only pushes it
 * on a bin: small sizes have a bin each, and larger ones share a bin for each power of two. When
 * no bin can serve a request and enough has been freed, one sweep over the heap joins the runs of
 * free blocks and builds the bins again. If that fails too, the heap grows.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#define ALIGNMENT 16
#define WORD sizeof(size_t)
#define IN_USE ((size_t)1)
#define SMALL_LIMIT 512
#define BINS 48
#define MAX_REQUEST ((size_t)1 << 30)

typedef struct chunk {
    size_t header;
    struct chunk *next; /* the payload starts here */
} chunk_t;

static chunk_t *bins[BINS];
static char *first;
static char *limit;
static size_t freed_since_sweep;

static size_t size_of(const chunk_t *chunk)
{
    return chunk->header & ~IN_USE;
}

static chunk_t *chunk_of(void *payload)
{
    return (chunk_t *)((char *)payload - WORD);
}

static int bin_for(size_t size)
{
    if (size <= SMALL_LIMIT)
        return (int)(size / ALIGNMENT) - 1;
    int bin = SMALL_LIMIT / ALIGNMENT;
    for (size_t top = 2 * SMALL_LIMIT; top < size && bin < BINS - 1; top *= 2)
        bin++;
    return bin;
}

static void add_to_bin(void *address, size_t size)
{
    chunk_t *chunk = address;
    int bin = bin_for(size);
    chunk->header = size;
    chunk->next = bins[bin];
    bins[bin] = chunk;
}

/* Unlinks and returns the first chunk that is big enough, or NULL. */
static chunk_t *take_from_bins(size_t size)
{
    for (int bin = bin_for(size); bin < BINS; bin++) {
        for (chunk_t **link = &bins[bin]; *link != NULL; link = &(*link)->next) {
            chunk_t *chunk = *link;
            if (size_of(chunk) >= size) {
                *link = chunk->next;
                return chunk;
            }
        }
    }
    return NULL;
}

static void sweep(void)
{
    memset(bins, 0, sizeof bins);
    size_t run = 0;
    for (char *at = first; at < limit; at += size_of((chunk_t *)at)) {
        chunk_t *chunk = (chunk_t *)at;
        if ((chunk->header & IN_USE) == 0) {
            run += size_of(chunk);
        } else if (run > 0) {
            add_to_bin(at - run, run);
            run = 0;
        }
    }
    if (run > 0)
        add_to_bin(limit - run, run);
    freed_since_sweep = 0;
}

static bool worth_sweeping(void)
{
    return freed_since_sweep > (size_t)(limit - first) / 32;
}

static chunk_t *extend_heap(size_t size)
{
    chunk_t *chunk = mem_sbrk((intptr_t)size);
    if (chunk == (void *)-1)
        return NULL;
    limit += size;
    chunk->header = size;
    return chunk;
}

int mm_init(void)
{
    char *padding = mem_sbrk(ALIGNMENT - WORD);
    if (padding == (void *)-1)
        return -1;
    memset(bins, 0, sizeof bins);
    first = padding + ALIGNMENT - WORD;
    limit = first;
    freed_since_sweep = 0;
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0 || size > MAX_REQUEST)
        return NULL;
    size_t needed = (size + WORD + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    chunk_t *chunk = take_from_bins(needed);
    if (chunk == NULL && worth_sweeping()) {
        sweep();
        chunk = take_from_bins(needed);
    }
    if (chunk == NULL)
        chunk = extend_heap(needed);
    if (chunk == NULL)
        return NULL;
    if (size_of(chunk) > needed)
        add_to_bin((char *)chunk + needed, size_of(chunk) - needed);
    chunk->header = needed | IN_USE;
    return (char *)chunk + WORD;
}

void mm_free(void *payload)
{
    if (payload == NULL)
        return;
    chunk_t *chunk = chunk_of(payload);
    freed_since_sweep += size_of(chunk);
    add_to_bin(chunk, size_of(chunk));
}

void *mm_realloc(void *payload, size_t size)
{
    if (payload == NULL)
        return mm_malloc(size);
    if (size == 0) {
        mm_free(payload);
        return NULL;
    }
    size_t capacity = size_of(chunk_of(payload)) - WORD;
    if (size <= capacity)
        return payload;
    void *moved = mm_malloc(size);
    if (moved == NULL)
        return NULL;
    memcpy(moved, payload, capacity);
    mm_free(payload);
    return moved;
}

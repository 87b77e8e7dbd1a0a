/* ---- An arena: a heap with its bins. And the tcache, and the tunables. ---- */
#pragma once

#include "chunk.h"

#define MXFAST 128            /* requests up to this have fastbins; at most 160 */
#define TRIM_THRESHOLD 131072 /* a top chunk this large is given back, */
#define TOP_PAD 131072        /* less this much, which is also added to each growth */
#define TCACHE_COUNT 7        /* chunks in each bin of the tcache */
#define MMAP_MAX 0            /* the most chunks that are mapped at once; glibc's is 65536 */
#define MMAP_THRESHOLD 131072 /* the smallest of them, to begin with */

enum { TCACHE_BINS = 64, FASTBINS = 10, BINS = 128, UNSORTED = 1 };

/* The tcache and the fastbins are stacks, linked one way through the payloads. */
typedef struct {
    _Alignas(8) void *top;
} stack_of_chunks_t;

/* Each thread has one, which is itself that thread's first chunk. */
typedef struct {
    uint16_t counts[TCACHE_BINS];
    stack_of_chunks_t bins[TCACHE_BINS];
} tcache_t;

typedef struct arena {
    stack_of_chunks_t fastbins[FASTBINS];
    bool has_fast_chunks;
    link_t bins[BINS];
    uint64_t binmap[BINS / 64]; /* a bin whose bit is clear is empty; not the other way round */
    chunk_t *top;               /* the free chunk at the end of the heap, which is in no bin */
    chunk_t *last_remainder;
    size_t heap_size;
    struct arena *next; /* the main one is first, and then come the others, newest first */
#ifdef THREAD_SAFE
    pthread_mutex_t lock;
    struct arena *next_unused;
    size_t threads;
#endif
} arena_t;

static arena_t main_arena;
static PER_THREAD arena_t *arena;   /* the one that this thread is at work in, and has locked */
static PER_THREAD tcache_t *tcache; /* NULL until its first call */

static struct {
    size_t largest_fast, trim_threshold, top_pad, mmap_max, mmap_threshold;
    bool threshold_moves;
} tuning;

static void empty_bins(arena_t *new)
{
    for (link_t *bin = new->bins; bin < new->bins + BINS; bin++)
        *bin = (link_t){bin, bin};
}

static inline size_t top_size(void)
{
    return arena->top ? chunk_size(arena->top) : 0;
}

/* For both kinds of stack: bin 0 is for 32 bytes, bin 1 for 48, and so on. */
static inline size_t stack_index(size_t size)
{
    return (size - SMALLEST) / GRAIN;
}

/* Bins 2 to 63 have one size each. The large ones come in runs, each with a wider step. */
static inline size_t bin_index(size_t size)
{
    static const struct {
        size_t step, last_step, first_bin;
    } runs[] = {{16, 63, 0},     {64, 48, 48},    {512, 20, 91},
                {4096, 10, 110}, {32768, 4, 119}, {262144, 2, 124}};

    for (size_t i = 0; i < sizeof runs / sizeof runs[0]; i++)
        if (size / runs[i].step <= runs[i].last_step)
            return runs[i].first_bin + size / runs[i].step;
    return BINS - 2;
}

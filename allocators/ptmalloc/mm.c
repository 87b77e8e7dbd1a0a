/*
 * mm.c - a model of glibc 2.36's malloc: it puts every block where the real one does.
 *
 *     malloc <- tcache <- fastbins <- small bins <-+- unsorted bin <- merge <- free
 *            <- large bins <-----------------------'
 *            <- the top chunk <- sbrk
 *            <- mapped pages, with --define MMAP_MAX=65536
 *
 * Read chunk.h, arena.h, caches.h and bins.h, and then release.h and allocate.h, which are the two
 * algorithms. threads.h gives each thread an arena. See docs/labs/ptmalloc.md.
 */
#include "allocate.h"
#include "inspect.h"

enum { LARGEST_MXFAST = 160 };

/* To set any but the first by hand stops the mmap threshold from moving. */
int mm_mallopt(int parameter, int value)
{
    enter_arena(&main_arena);
    consolidate();
    leave_arena();
    if (parameter == M_MXFAST && value >= 0 && value <= LARGEST_MXFAST)
        tuning.largest_fast = ((size_t)value + sizeof(uint64_t)) / GRAIN * GRAIN;
    else if (parameter == M_TRIM_THRESHOLD)
        tuning.trim_threshold = (size_t)value; /* so -1 is never */
    else if (parameter == M_TOP_PAD && value >= 0)
        tuning.top_pad = (size_t)value;
    else if (parameter == M_MMAP_THRESHOLD && value >= 0)
        tuning.mmap_threshold = (size_t)value;
    else if (parameter == M_MMAP_MAX && (value == 0 || (value > 0 && MMAP_MAX > 0)))
        tuning.mmap_max = (size_t)value;
    else
        return 0;
    if (parameter != M_MXFAST)
        tuning.threshold_moves = false;
    return 1;
}

int mm_init(void)
{
    main_arena = (arena_t){0};
    empty_bins(&main_arena);
    memset(&mapped, 0, sizeof mapped);
    tcache = NULL;
    if (!start_threads())
        return -1;
    if (!mm_mallopt(M_MXFAST, MXFAST) || !mm_mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD) ||
        !mm_mallopt(M_TOP_PAD, TOP_PAD) || !mm_mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD) ||
        !mm_mallopt(M_MMAP_MAX, MMAP_MAX))
        return -1;
    tuning.threshold_moves = true;
    return 0;
}

/* Allocates in the thread's own arena, or else in the main one, and leaves that one locked. */
static chunk_t *enter_and_allocate(size_t size, bool may_map)
{
    enter_arena(own_arena());

    chunk_t *chunk = allocate(size, may_map);

    if (chunk || arena == &main_arena)
        return chunk;
    leave_arena();
    enter_arena(&main_arena);
    return allocate(size, may_map);
}

static chunk_t *allocate_anywhere(size_t size)
{
    chunk_t *chunk = enter_and_allocate(size, true);

    leave_arena();
    return chunk;
}

/* A thread's first call makes its tcache. */
static bool can_serve(size_t request)
{
    chunk_t *chunk = tcache || has_ended ? NULL : allocate_anywhere(size_for(sizeof(tcache_t)));

    if (chunk) {
        MM_EXPLAIN("that chunk became the tcache");
        tcache = memset(payload_of(chunk), 0, sizeof(tcache_t));
    }
    if (request > HEAP_LIMIT)
        errno = ENOMEM;
    return request <= HEAP_LIMIT;
}

static chunk_t *checked_chunk_of(void *payload)
{
    if (MMAP_MAX > 0 && (uintptr_t)payload % PAGE == HEADER && is_mapped(chunk_of(payload)))
        return chunk_of(payload);
    insist(is_payload(payload), "invalid pointer: it is not a payload in the heap");
    insist(has_sane_size(chunk_of(payload)), "a chunk's size is corrupted");
    return chunk_of(payload);
}

void *mm_malloc(size_t size)
{
    if (!can_serve(size))
        return NULL;

    chunk_t *chunk = tcache_take(size_for(size));

    if (!chunk)
        chunk = allocate_anywhere(size_for(size));
    return chunk ? payload_of(chunk) : NULL;
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    chunk_t *chunk = checked_chunk_of(payload);

    if (is_mapped(chunk)) {
        unmap_chunk(chunk);
    } else if (can_serve(0) && !release_to_tcache(chunk)) {
        enter_arena(arena_of(chunk));
        release_to_arena(chunk);
        leave_arena();
    }
}

/* With the tcache gone, all that it held is freed again, and so goes to its arena. */
static void give_up_tcache(void)
{
    tcache_t *old = tcache;

    tcache = NULL;
    for (size_t i = 0; old && i < TCACHE_BINS; i++)
        while (old->bins[i].top)
            mm_free(payload_of(pop(&old->bins[i])));
    mm_free(old);
}

/* In this version, calloc never looks in the tcache. */
void *mm_calloc(size_t count, size_t size)
{
    size_t bytes = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    chunk_t *chunk = can_serve(bytes) ? allocate_anywhere(size_for(bytes)) : NULL;

    if (!chunk)
        return NULL;
    if (!is_mapped(chunk)) /* fresh pages are zero */
        memset(payload_of(chunk), 0, bytes);
    return payload_of(chunk);
}

/* It takes a chunk with room to spare, and frees both ends. Unlike glibc's, it never maps one. */
void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= GRAIN || !can_serve(size))
        return mm_malloc(size);

    chunk_t *front = enter_and_allocate(size_for(size_for(size) + alignment + SMALLEST), false);
    chunk_t *chunk = front;

    if (!front) {
        leave_arena();
        return NULL;
    }

    size_t skipped = -(uintptr_t)payload_of(front) % alignment;

    if (skipped) {
        chunk = cut(front, skipped < SMALLEST ? skipped + alignment : skipped);
        release(front);
    }
    if (chunk_size(chunk) > size_for(size) + SMALLEST)
        release(cut(chunk, size_for(size)));
    leave_arena();
    return payload_of(chunk);
}

/* Returns the chunk, grown in place or moved, or NULL. It never grows downward. */
static chunk_t *enlarge(chunk_t *chunk, size_t size)
{
    chunk_t *next = above(chunk), *moved;
    size_t both = chunk_size(chunk) + chunk_size(next);

    insist(has_sane_size(next), "the size of the next chunk is corrupted");
    if (next == arena->top && both >= size + SMALLEST) {
        MM_EXPLAIN("grew into the top");
        set_size(chunk, both);
        arena->top = cut(chunk, size);
        return chunk;
    }
    if (next != arena->top && !is_in_use(next) && both >= size) {
        MM_EXPLAIN("grew into the free chunk above");
        unbin(next);
    } else if ((moved = allocate(size, true)) != next) {
        if (moved) {
            MM_EXPLAIN("copied");
            memcpy(payload_of(moved), payload_of(chunk), chunk_size(chunk) - sizeof(uint64_t));
            release(chunk);
        }
        return moved;
    }
    set_size(chunk, chunk_size(chunk) + chunk_size(next));
    mark_in_use(chunk);
    return chunk;
}

/* Within the chunk's own arena, which is locked. */
static chunk_t *resize(chunk_t *chunk, size_t size)
{
    insist(chunk != arena->top, "double free of a chunk that is now the top");
    if (chunk_size(chunk) < size)
        chunk = enlarge(chunk, size);
    else
        MM_EXPLAIN("it fits where it is");
    if (chunk && !is_mapped(chunk) && chunk_size(chunk) - size >= SMALLEST) {
        MM_EXPLAIN("cut off %zu bytes", chunk_size(chunk) - size);
        release(cut(chunk, size));
    }
    return chunk;
}

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size == 0)
        mm_free(payload);
    if (size == 0 || !can_serve(size))
        return NULL;

    chunk_t *chunk = checked_chunk_of(payload);

    if (is_mapped(chunk)) {
        chunk = remap_chunk(chunk, size_for(size));
        return chunk ? payload_of(chunk) : NULL;
    }
    enter_arena(arena_of(chunk));

    chunk_t *resized = resize(chunk, size_for(size));

    leave_arena();
    if (!resized && arena != &main_arena && (resized = allocate_anywhere(size_for(size)))) {
        memcpy(payload_of(resized), payload, chunk_size(chunk) - sizeof(uint64_t));
        mm_free(payload);
    }
    return resized ? payload_of(resized) : NULL;
}

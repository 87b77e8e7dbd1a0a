/*
 * mm.c - a model of glibc 2.36's main arena: it puts every block where the real one does.
 *
 *     malloc <- tcache <- fastbins <- small bins <-+- unsorted bin <- merge <- free
 *            <- large bins <-----------------------'
 *            <- the top chunk <- sbrk
 *            <- mapped pages, with --define MMAP_MAX=65536
 *
 * Read chunk.h, arena.h, caches.h and bins.h, and then release.h and allocate.h, which are the two
 * algorithms. There are no threads. See docs/ptmalloc.md.
 */
#include "allocate.h"
#include "inspect.h"

enum { LARGEST_MXFAST = 160 };

/* To set any but the first by hand stops the mmap threshold from moving. */
int mm_mallopt(int parameter, int value)
{
    consolidate();
    if (parameter == M_MXFAST && value >= 0 && value <= LARGEST_MXFAST)
        arena.largest_fast = ((size_t)value + sizeof(uint64_t)) / GRAIN * GRAIN;
    else if (parameter == M_TRIM_THRESHOLD)
        arena.trim_threshold = (size_t)value; /* so -1 is never */
    else if (parameter == M_TOP_PAD && value >= 0)
        arena.top_pad = (size_t)value;
    else if (parameter == M_MMAP_THRESHOLD && value >= 0)
        arena.mmap_threshold = (size_t)value;
    else if (parameter == M_MMAP_MAX && (value == 0 || (value > 0 && MMAP_MAX > 0)))
        arena.mmap_max = (size_t)value;
    else
        return 0;
    if (parameter != M_MXFAST)
        arena.threshold_moves = false;
    return 1;
}

int mm_init(void)
{
    arena = (struct arena){0};
    for (link_t *bin = arena.bins; bin < arena.bins + BINS; bin++)
        *bin = (link_t){bin, bin};
    if (!mm_mallopt(M_MXFAST, MXFAST) || !mm_mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD) ||
        !mm_mallopt(M_TOP_PAD, TOP_PAD) || !mm_mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD) ||
        !mm_mallopt(M_MMAP_MAX, MMAP_MAX))
        return -1;
    arena.threshold_moves = true;
    return 0;
}

/* The first request makes the tcache. */
static bool can_serve(size_t request)
{
    chunk_t *chunk = arena.tcache ? NULL : allocate(size_for(sizeof(tcache_t)));

    if (chunk) {
        MM_EXPLAIN("that chunk became the tcache");
        arena.tcache = memset(payload_of(chunk), 0, sizeof(tcache_t));
    }
    if (request > HEAP_LIMIT)
        errno = ENOMEM;
    return arena.tcache && request <= HEAP_LIMIT;
}

static chunk_t *checked_chunk_of(void *payload)
{
    if (arena.mapped && !is_payload(payload) && (uintptr_t)payload % PAGE == HEADER &&
        is_mapped(chunk_of(payload)))
        return chunk_of(payload);
    insist(is_payload(payload), "invalid pointer: it is not a payload in the heap");
    insist(has_sane_size(chunk_of(payload)), "a chunk's size is corrupted");
    insist(chunk_of(payload) != arena.top, "double free of a chunk that is now the top");
    return chunk_of(payload);
}

void *mm_malloc(size_t size)
{
    if (!can_serve(size))
        return NULL;

    chunk_t *chunk = tcache_take(size_for(size));

    return chunk || (chunk = allocate(size_for(size))) ? payload_of(chunk) : NULL;
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    chunk_t *chunk = checked_chunk_of(payload);

    if (is_mapped(chunk))
        unmap_chunk(chunk);
    else
        release(chunk);
}

/* In this version, calloc never looks in the tcache. */
void *mm_calloc(size_t count, size_t size)
{
    size_t bytes = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    chunk_t *chunk = can_serve(bytes) ? allocate(size_for(bytes)) : NULL;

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

    size_t mmap_max = arena.mmap_max;

    arena.mmap_max = 0;

    chunk_t *front = allocate(size_for(size_for(size) + alignment + SMALLEST)), *chunk = front;

    arena.mmap_max = mmap_max;
    if (!front)
        return NULL;

    size_t skipped = -(uintptr_t)payload_of(front) % alignment;

    if (skipped) {
        chunk = cut(front, skipped < SMALLEST ? skipped + alignment : skipped);
        release(front);
    }
    if (chunk_size(chunk) > size_for(size) + SMALLEST)
        release(cut(chunk, size_for(size)));
    return payload_of(chunk);
}

/* Returns the chunk, grown in place or moved, or NULL. It never grows downward. */
static chunk_t *enlarge(chunk_t *chunk, size_t size)
{
    chunk_t *next = above(chunk), *moved;
    size_t both = chunk_size(chunk) + chunk_size(next);

    insist(has_sane_size(next), "the size of the next chunk is corrupted");
    if (next == arena.top && both >= size + SMALLEST) {
        MM_EXPLAIN("grew into the top");
        set_size(chunk, both);
        arena.top = cut(chunk, size);
        return chunk;
    }
    if (next != arena.top && !is_in_use(next) && both >= size) {
        MM_EXPLAIN("grew into the free chunk above");
        unbin(next);
    } else if ((moved = allocate(size)) != next) {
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

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size == 0)
        mm_free(payload);
    if (size == 0 || !can_serve(size))
        return NULL;

    chunk_t *chunk = checked_chunk_of(payload);

    if (is_mapped(chunk))
        chunk = remap_chunk(chunk, size_for(size));
    else if (chunk_size(chunk) < size_for(size))
        chunk = enlarge(chunk, size_for(size));
    else
        MM_EXPLAIN("it fits where it is");
    if (!chunk)
        return NULL;
    if (!is_mapped(chunk) && chunk_size(chunk) - size_for(size) >= SMALLEST) {
        MM_EXPLAIN("cut off %zu bytes", chunk_size(chunk) - size_for(size));
        release(cut(chunk, size_for(size)));
    }
    return payload_of(chunk);
}

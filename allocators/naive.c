/*
 * naive.c - a bump allocator: the simplest one that is correct, and the place to start.
 *
 *     | size | payload | size | payload | size | payload |
 *                                                        ^ the break: the next block goes here
 *
 * Every request takes new memory, and nothing is ever reused. So it is as fast as can be, and
 * its utilization is dismal. To improve it, give mm_free a way to remember a block, and mm_malloc
 * a way to find it again.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "config.h"
#include "memlib.h"
#include "mm.h"

typedef struct {
    _Alignas(ALIGNMENT) size_t size; /* of the payload, which comes next */
} header_t;

/* mem_sbrk takes a signed number, so a huge size would shrink the heap. */
enum { LARGEST_REQUEST = INT32_MAX - 2 * ALIGNMENT };

static size_t round_up(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static header_t *header_of(void *payload)
{
    return (header_t *)payload - 1;
}

/* The driver calls this before each replay, with an empty heap. Reset every global here. */
int mm_init(void)
{
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0)
        return NULL;
    if (size > LARGEST_REQUEST) {
        errno = ENOMEM; /* as mem_sbrk sets it */
        return NULL;
    }

    header_t *header = mem_sbrk((intptr_t)(sizeof *header + round_up(size)));

    if (header == (void *)-1)
        return NULL;
    header->size = round_up(size);
    return header + 1;
}

void mm_free(void *payload)
{
    (void)payload;
}

void *mm_realloc(void *payload, size_t size)
{
    void *moved = mm_malloc(size);

    if (moved && payload) {
        size_t old_size = header_of(payload)->size;

        memcpy(moved, payload, size < old_size ? size : old_size);
    }
    if (moved || size == 0)
        mm_free(payload);
    return moved;
}

void *mm_calloc(size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size)
        return NULL;

    void *payload = mm_malloc(count * size);

    return payload ? memset(payload, 0, count * size) : NULL;
}

/* A block that nobody uses brings the break to the right place. */
void *mm_memalign(size_t alignment, size_t size)
{
    uintptr_t after_filler = (uintptr_t)mem_heap_hi() + 1 + 2 * sizeof(header_t) + ALIGNMENT;

    if (alignment > ALIGNMENT && !mm_malloc(ALIGNMENT + -after_filler % alignment))
        return NULL;
    return mm_malloc(size);
}

/* Optional. A freed block looks like any other here, but the driver knows which are live. */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (size_t offset = 0; offset < mem_heapsize();) {
        header_t *header = (void *)((char *)mem_heap_lo() + offset);

        visit(header, sizeof *header + header->size, header + 1, header->size);
        offset += sizeof *header + header->size;
    }
}

/* The one invariant so far: stepping from header to header ends exactly at the break. */
bool mm_checkheap(int line)
{
    size_t offset = 0;

    while (offset < mem_heapsize()) {
        header_t *header = (void *)((char *)mem_heap_lo() + offset);

        offset += sizeof *header;
        if (!header->size || header->size % ALIGNMENT || header->size > mem_heapsize() - offset) {
            fprintf(stderr, "mm_checkheap(%d): the size at %p is wrong\n", line, (void *)header);
            return false;
        }
        offset += header->size;
    }
    return true;
}

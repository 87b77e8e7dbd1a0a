/*
 * mm.c - the place to start: it is safe for threads, and that is all that can be said for it.
 *
 *     every thread --> [ lock ] --> | size | payload | size | payload |
 *                                                                     ^ the next block goes here
 *
 * Nothing is ever reused, so the heap is huge. Every request takes the one lock, so more cores make
 * it slower. Mend the first, and then the second.
 */
#include <pthread.h>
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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The driver calls this on the first thread, before any other has started. */
int mm_init(void)
{
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0 || size > LARGEST_REQUEST)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    pthread_mutex_lock(&lock);

    header_t *header = mem_sbrk((intptr_t)(sizeof *header + size));

    pthread_mutex_unlock(&lock);
    if (header == (void *)-1)
        return NULL;
    header->size = size;
    return header + 1;
}

/* Any thread may free a block, and not only the one that allocated it. */
void mm_free(void *payload)
{
    (void)payload;
}

void *mm_realloc(void *payload, size_t size)
{
    void *moved = mm_malloc(size);

    if (moved && payload) {
        size_t old_size = ((header_t *)payload - 1)->size;

        memcpy(moved, payload, size < old_size ? size : old_size);
    }
    if (moved || size == 0)
        mm_free(payload);
    return moved;
}

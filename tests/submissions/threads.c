/*
 * A small allocator for threads, in which a test chooses the locks, or plants a fault, by defining
 * some of the hooks. It has a list for each power of two, and never merges.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "memlib.h"
#include "mm.h"

#ifndef STATE
#define STATE static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER
#endif
#ifndef LOCK
#define LOCK pthread_mutex_lock(&lock)
#endif
#ifndef UNLOCK
#define UNLOCK pthread_mutex_unlock(&lock)
#endif
#ifndef LOCAL /* __thread gives each thread lists of its own */
#define LOCAL
#endif
#ifndef MORE
#define MORE(size) mem_sbrk(size)
#endif
#ifndef ON_INIT
#define ON_INIT
#endif
#ifndef ON_MALLOC
#define ON_MALLOC
#endif
#ifndef ON_FREE
#define ON_FREE
#endif
#ifndef ON_REALLOC
#define ON_REALLOC
#endif

enum { PAGE = 4096 };

typedef struct block {
    _Alignas(16) size_t order;
    struct block *next;
} block_t;

STATE;
static LOCAL block_t *lists[32];

int mm_init(void)
{
    memset(lists, 0, sizeof lists);
    ON_INIT;
    return 0;
}

static void refill(size_t order)
{
    size_t size = (size_t)1 << order, total = size < PAGE ? PAGE : size;
    char *start = MORE(total);

    for (size_t at = 0; start != (void *)-1 && at < total; at += size) {
        *(block_t *)(start + at) = (block_t){order, lists[order]};
        lists[order] = (block_t *)(start + at);
    }
}

void *mm_malloc(size_t size)
{
    size_t order = 5;

    while (((size_t)1 << order) < size + sizeof(block_t))
        order++;
    ON_MALLOC;
    LOCK;
    if (!lists[order])
        refill(order);

    block_t *block = lists[order];

    if (block)
        lists[order] = block->next;
    UNLOCK;
    return block ? block + 1 : NULL;
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    block_t *block = (block_t *)payload - 1;

    ON_FREE;
    LOCK;
    block->next = lists[block->order];
    lists[block->order] = block;
    UNLOCK;
}

void *mm_realloc(void *payload, size_t size)
{
    size_t room = payload ? ((size_t)1 << ((block_t *)payload - 1)->order) - sizeof(block_t) : 0;

    ON_REALLOC;

    void *moved = mm_malloc(size);

    if (moved && payload) {
        memcpy(moved, payload, size < room ? size : room);
        mm_free(payload);
    }
    return moved;
}

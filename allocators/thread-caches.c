/*
 * thread-caches.c - each thread keeps a few free blocks of each class, in front of the shared
 * lists.
 *
 *     thread 1 <--> its cache <--.   a batch
 *                                +-- at a time --> [ lock ] 32 -> 32 -> 32 -> ...
 *     thread 2 <--> its cache <--'
 *
 * Most calls touch only the thread's own cache, and take no lock. A cache is bounded: otherwise a
 * thread that only frees would hoard all that another allocates. It is emptied when its thread
 * ends.
 */
#include "parts/classes.h"

#define BATCH_BYTES 1024 /* moved at once; a cache holds up to two batches of a class */
#define BATCH_MOST 16    /* blocks */

enum { CACHED_CLASSES = 18 };

typedef struct {
    block_t *free;
    size_t count;
} cache_t;

static _Thread_local cache_t caches[CACHED_CLASSES];
static _Thread_local bool will_be_emptied;
static pthread_key_t end_of_thread;
static pthread_once_t key_is_made = PTHREAD_ONCE_INIT;

static inline size_t batch_of(size_t size_class)
{
    size_t count = larger(BATCH_BYTES / size_of_class(size_class), 1);

    return count < BATCH_MOST ? count : BATCH_MOST;
}

/* Gives up to `count` blocks of a cache that has some back to their shared list. */
static void spill(cache_t *cache, size_t count)
{
    block_t *first = cache->free, *last = last_of(first, &count);

    cache->free = last->next;
    cache->count -= count;
    give_chain(first, last);
}

static void empty_caches(void *unused)
{
    (void)unused;
    will_be_emptied = false;
    for (cache_t *cache = caches; cache < caches + CACHED_CLASSES; cache++)
        if (cache->free)
            spill(cache, cache->count);
}

static void make_key(void)
{
    pthread_key_create(&end_of_thread, empty_caches);
}

/* A key's destructor runs as a thread ends, if that thread has given the key a value. */
static inline void see_to_emptying(void)
{
    if (will_be_emptied)
        return;
    will_be_emptied = true;
    pthread_setspecific(end_of_thread, caches);
}

int mm_init(void)
{
    pthread_once(&key_is_made, make_key);
    memset(caches, 0, sizeof caches);
    return classes_start();
}

void *mm_malloc(size_t size)
{
    if (!is_possible(size))
        return NULL;

    size_t size_class = class_for(size), count = 1;

    if (size_class >= CACHED_CLASSES)
        return hand_out(take_chain(size_class, &count));

    cache_t *cache = &caches[size_class];

    if (!cache->free) {
        see_to_emptying();
        count = batch_of(size_class);
        cache->free = take_chain(size_class, &count);
        if (!cache->free)
            return NULL;
        cache->count = count;
    }

    block_t *block = cache->free;

    cache->free = block->next;
    cache->count--;
    return hand_out(block);
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    block_t *block = take_back(payload);
    size_t size_class = block->header.size_class;

    if (size_class >= CACHED_CLASSES) {
        give_chain(block, block);
        return;
    }

    cache_t *cache = &caches[size_class];

    see_to_emptying();
    block->next = cache->free;
    cache->free = block;
    if (++cache->count > 2 * batch_of(size_class))
        spill(cache, batch_of(size_class));
}

/* Other threads must have ended. */
bool mm_checkheap(int line)
{
    size_t cached = 0;

    (void)line;
    for (size_t size_class = 0; size_class < CACHED_CLASSES; size_class++) {
        size_t before = cached;

        if (!check_chain(caches[size_class].free, size_class, &cached) ||
            !holds(cached - before == caches[size_class].count, "a cache's count is right", caches))
            return false;
    }
    return check_classes(cached);
}

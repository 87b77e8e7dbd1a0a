/*
 * ---- Arenas for threads, where THREAD_SAFE is defined ----
 *
 *     heaps_base           + ARENA_HEAP_MAX                      + 2 * ARENA_HEAP_MAX
 *     | mapped chunks ...  | arena | chunks ... | top | no pages | arena | chunks ...
 *
 * The first thread has the main arena, whose heap is sbrk's. Each other thread takes one that no
 * thread uses, or else a new one, or else shares one. A chunk is freed into the arena that it came
 * from, which its address tells.
 */
#pragma once

#include "arena.h"

enum { ARENA_BYTES = 2256 }; /* what glibc keeps at the start of such a heap */

static PER_THREAD bool has_ended; /* and so gets no new tcache */

static void give_up_tcache(void) __attribute__((unused));

static inline chunk_t *first_chunk(void)
{
    return arena == &main_arena ? mem_heap_lo() : (void *)((char *)arena + ARENA_BYTES);
}

#ifndef THREAD_SAFE

#define own_arena() (&main_arena)
#define arena_of(chunk) (&main_arena)
#define enter_arena(which) ((void)(arena = (which)))
#define leave_arena() ((void)0)
#define lock_lists() ((void)0)
#define unlock_lists() ((void)0)
#define resize_other_heap(size) false
#define start_threads() true

#else

#include <sys/mman.h>

_Static_assert(sizeof(arena_t) <= ARENA_BYTES, "an arena fits before its first chunk");

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER; /* for these three, and `mapped` */
static size_t arena_count;
static arena_t *unused_arenas, *next_to_share;

static pthread_key_t end_of_thread;
static PER_THREAD arena_t *attached;

static inline void lock_lists(void)
{
    pthread_mutex_lock(&lists_lock);
}

static inline void unlock_lists(void)
{
    pthread_mutex_unlock(&lists_lock);
}

static inline void enter_arena(arena_t *which)
{
    pthread_mutex_lock(&which->lock);
    arena = which;
}

static inline void leave_arena(void)
{
    pthread_mutex_unlock(&arena->lock);
}

static inline arena_t *arena_of(chunk_t *chunk)
{
    if (!is_in_other_heap(chunk))
        return &main_arena;
    return (void *)((char *)chunk - (size_t)((char *)chunk - heaps_base) % ARENA_HEAP_MAX);
}

/* Returns false, and maps nothing, unless the pages can be had at just that place. */
static bool map_at(char *place, size_t size)
{
    void *pages = mmap(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages != place && pages != MAP_FAILED)
        munmap(pages, size);
    return pages == place;
}

static bool resize_other_heap(size_t size)
{
    size_t old = arena->heap_size;

    if (size < old)
        return munmap((char *)arena + size, old - size) == 0;
    return size <= ARENA_HEAP_MAX && map_at((char *)arena + old, size - old);
}

/* It starts with room for a tcache, and the pad. NULL if no more may be made. */
static arena_t *new_arena(void)
{
    enum { SMALLEST_HEAP = 32768 };
    size_t wanted = ARENA_BYTES + sizeof(tcache_t) + tuning.top_pad;
    size_t size = round_up(larger(wanted, SMALLEST_HEAP), PAGE);
    arena_t *new = (void *)(heaps_base + arena_count * ARENA_HEAP_MAX);

    if (arena_count == ARENA_MAX || size > ARENA_HEAP_MAX || !map_at((char *)new, size))
        return NULL;
    empty_bins(new);
    pthread_mutex_init(&new->lock, NULL);
    new->heap_size = size;
    new->top = (void *)((char *)new + ARENA_BYTES);
    new->top->size_and_flag = (size - ARENA_BYTES) | PREV_IN_USE;
    new->next = main_arena.next;
    main_arena.next = new;
    arena_count++;
    return new;
}

static arena_t *choose_arena(void)
{
    arena_t *chosen = unused_arenas;

    if (chosen) {
        unused_arenas = chosen->next_unused;
    } else if (!(chosen = new_arena())) {
        chosen = next_to_share ? next_to_share : &main_arena;
        next_to_share = chosen->next;
    }
    return chosen;
}

static arena_t *own_arena(void)
{
    if (attached)
        return attached;
    if (has_ended)
        return &main_arena;
    lock_lists();
    attached = choose_arena();
    attached->threads++;
    unlock_lists();
    pthread_setspecific(end_of_thread, attached);
    return attached;
}

static void end_thread(void *its_arena)
{
    arena_t *left = its_arena;

    has_ended = true;
    give_up_tcache();
    attached = NULL;
    lock_lists();
    if (--left->threads == 0) {
        left->next_unused = unused_arenas;
        unused_arenas = left;
    }
    unlock_lists();
}

/* Pages come from the lowest place that is free, so the first one shows where they start. */
static bool start_threads(void)
{
    heaps_base = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (heaps_base == MAP_FAILED)
        return false;
    munmap(heaps_base, PAGE);
    pthread_mutex_init(&main_arena.lock, NULL);
    main_arena.threads = arena_count = 1;
    unused_arenas = next_to_share = NULL;
    attached = &main_arena;
    return pthread_key_create(&end_of_thread, end_thread) == 0;
}

#endif

/*
 * ---- One lock, around whichever allocator is included after this file ----
 *
 * That allocator's functions get other names, and the ones here take the lock and call them. Its
 * realloc and calloc may call its malloc: that is the renamed one, so the lock is taken only once.
 */
#pragma once

#include <pthread.h>

#include "mm.h"

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;

void *unlocked_malloc(size_t size);
void unlocked_free(void *payload);
void *unlocked_realloc(void *payload, size_t size);
void *unlocked_calloc(size_t count, size_t size);
void *unlocked_memalign(size_t alignment, size_t size);

void *mm_malloc(size_t size)
{
    pthread_mutex_lock(&the_lock);

    void *payload = unlocked_malloc(size);

    pthread_mutex_unlock(&the_lock);
    return payload;
}

void mm_free(void *payload)
{
    pthread_mutex_lock(&the_lock);
    unlocked_free(payload);
    pthread_mutex_unlock(&the_lock);
}

void *mm_realloc(void *payload, size_t size)
{
    pthread_mutex_lock(&the_lock);
    payload = unlocked_realloc(payload, size);
    pthread_mutex_unlock(&the_lock);
    return payload;
}

void *mm_calloc(size_t count, size_t size)
{
    pthread_mutex_lock(&the_lock);

    void *payload = unlocked_calloc(count, size);

    pthread_mutex_unlock(&the_lock);
    return payload;
}

void *mm_memalign(size_t alignment, size_t size)
{
    pthread_mutex_lock(&the_lock);

    void *payload = unlocked_memalign(alignment, size);

    pthread_mutex_unlock(&the_lock);
    return payload;
}

#define mm_malloc unlocked_malloc
#define mm_free unlocked_free
#define mm_realloc unlocked_realloc
#define mm_calloc unlocked_calloc
#define mm_memalign unlocked_memalign

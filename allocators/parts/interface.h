/* ---- What C's rules ask of every strategy: NULL, zero, huge sizes, copying and zeroing ---- */
#pragma once

#include "heap.h"
#include "policy.h"

static inline bool request_is_possible(size_t request)
{
    if (request > HEAP_LIMIT)
        errno = ENOMEM; /* as mem_sbrk sets it */
    return request > 0 && request <= HEAP_LIMIT;
}

/*
 * A whole realloc, made of mm_malloc and three of the strategy's functions. None of them is given
 * NULL, and `in_place` must change nothing if it fails. Inlining makes the calls direct ones.
 */
__attribute__((always_inline)) static inline void *reallocate(void *payload, size_t request,
                                                              bool (*in_place)(void *, size_t),
                                                              size_t (*capacity)(void *),
                                                              void (*release)(void *))
{
    if (!payload)
        return mm_malloc(request);
    if (request == 0) {
        release(payload);
        return NULL;
    }
    if (POLICY_REALLOC == REALLOC_IN_PLACE && request <= HEAP_LIMIT && in_place(payload, request)) {
        MM_EXPLAIN("resized in place");
        return payload;
    }

    void *moved = mm_malloc(request);

    if (!moved)
        return NULL;
    MM_EXPLAIN("copied");
    memcpy(moved, payload, request < capacity(payload) ? request : capacity(payload));
    release(payload);
    return moved;
}

/* The same for every strategy. */
void *mm_calloc(size_t count, size_t size)
{
    if (size == 0 || count > SIZE_MAX / size)
        return NULL;

    void *payload = mm_malloc(count * size);

    if (!payload)
        return NULL;
    return memset(payload, 0, count * size);
}

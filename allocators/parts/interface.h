/* ---- The interface: C's rules for NULL, zero and huge sizes, over what a strategy supplies ----
 */
#pragma once

#include "heap.h"
#include "policy.h"

/* Requests are from 1 to HEAP_LIMIT bytes, and payloads are never NULL. */
static void *allocate(size_t request);
static void release(void *payload);
static size_t capacity_of(void *payload);
static bool resize_in_place(void *payload, size_t request); /* changes nothing if it fails */

void *mm_malloc(size_t size)
{
    return size > 0 && size <= HEAP_LIMIT ? allocate(size) : NULL;
}

void mm_free(void *payload)
{
    if (payload)
        release(payload);
}

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size == 0) {
        release(payload);
        return NULL;
    }
    if (POLICY_REALLOC == REALLOC_IN_PLACE && size <= HEAP_LIMIT &&
        resize_in_place(payload, size)) {
        MM_EXPLAIN("resized in place");
        return payload;
    }

    void *moved = mm_malloc(size);

    if (moved) {
        MM_EXPLAIN("copied");
        memcpy(moved, payload, size < capacity_of(payload) ? size : capacity_of(payload));
        release(payload);
    }
    return moved;
}

void *mm_calloc(size_t count, size_t size)
{
    void *payload = size && count <= SIZE_MAX / size ? mm_malloc(count * size) : NULL;

    return payload ? memset(payload, 0, count * size) : NULL;
}

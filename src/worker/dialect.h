/* The allocator's functions, whichever course it was written for. */
#ifndef WORKER_DIALECT_H
#define WORKER_DIALECT_H

#include "state.h"

bool allocator_init(void);
bool allocator_check(uint64_t op); /* true if it has no checker */

/* A mempcpy whose ranges may overlap, as those of mem_memcpy may. */
void *mem_mempcpy(void *to, const void *from, size_t size);

/* A memmove that spares the untouched pages of a giant block, as mem_memcpy does. */
void *mem_memmove(void *to, const void *from, size_t size);

/* The judge runs no trace that needs a function which is missing. */
bool mm_init_region(void *start, size_t size) __attribute__((weak));
void *mm_malloc(size_t size) __attribute__((weak));
void mm_free(void *payload) __attribute__((weak));
void *mm_realloc(void *payload, size_t size) __attribute__((weak));
void *mm_calloc(size_t count, size_t size) __attribute__((weak));
void mm_walk(void (*visit)(void *, size_t, void *, size_t)) __attribute__((weak));
void mm_explain_heap(void) __attribute__((weak));

/* For a course that has no mm_realloc. */
char *realloc_by_copy(char *old, size_t size, size_t kept);

/* Makes the call that an op stands for. It takes the payload `old`, and must keep so many bytes. */
static inline char *allocator_call(const op_t *op, char *old, uint64_t kept)
{
    switch (op->kind) {
    case OP_MALLOC:
        return mm_malloc((size_t)op->size);
    case OP_FREE:
        mm_free(old);
        return NULL;
    case OP_REALLOC:
        if (orders.without_realloc)
            return realloc_by_copy(old, (size_t)op->size, (size_t)kept);
        return mm_realloc(old, (size_t)op->size);
    default:
        /* Split the size, so that an allocator which forgets either factor is caught. */
        if (op->size % 4 == 0)
            return mm_calloc((size_t)op->size / 4, 4);
        return mm_calloc(1, (size_t)op->size);
    }
}

#endif

/*
 * pool.h - a guarded allocator for firmware. Copy it with pool.c: they need no C library, have no
 * globals, and use only the memory that you give them.
 */
#ifndef POOL_H
#define POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    POOL_OK,
    POOL_OVERFLOW,        /* the bytes after a payload were written */
    POOL_UNDERFLOW,       /* the bytes before it were */
    POOL_DOUBLE_FREE,     /* it is free already */
    POOL_FOREIGN_POINTER, /* it is not a payload of this pool */
    POOL_DAMAGED_HEADER   /* a header that the call needed was overwritten */
} pool_fault_t;

/* Where a block was allocated. `file` is NULL if that is not known. */
typedef struct {
    const void *payload;
    size_t size;
    const char *file;
    unsigned line;
} pool_origin_t;

/* Any of them may be NULL. */
typedef struct {
    void (*lock)(void *context);
    void (*unlock)(void *context);

    /* The call that found the fault has changed nothing, and fails. The pool is unlocked by now. */
    void (*on_error)(void *context, pool_fault_t fault, const pool_origin_t *block);
    void *context;
} pool_hooks_t;

typedef struct {
    size_t blocks;                   /* in use */
    size_t used_bytes, peak_bytes;   /* as requested */
    size_t free_bytes, largest_free; /* of payload, that the free blocks could give */
} pool_stats_t;

/* Its members are private. */
typedef struct {
    struct pool_block *used, *free;
    struct pool_region *regions;
    size_t grain, header_size;
    pool_stats_t stats;
    pool_hooks_t hooks;
} pool_t;

/* Payloads are aligned to `grain`: a power of two, at least a pointer's size. `hooks` may be NULL.
 */
bool pool_init(pool_t *pool, size_t grain, const pool_hooks_t *hooks);

/* At any time. Fails if it is too small or overlaps another. One that follows another extends it.
 */
bool pool_add_region(pool_t *pool, void *memory, size_t size);

/* As in C. A request for 0 bytes gives NULL. */
#define pool_alloc(pool, size) pool_alloc_at(pool, size, __FILE__, __LINE__)
#define pool_calloc(pool, count, size) pool_calloc_at(pool, count, size, __FILE__, __LINE__)
#define pool_realloc(pool, payload, size) pool_realloc_at(pool, payload, size, __FILE__, __LINE__)

void *pool_alloc_at(pool_t *pool, size_t size, const char *file, unsigned line);
void *pool_calloc_at(pool_t *pool, size_t count, size_t size, const char *file, unsigned line);
void *pool_realloc_at(pool_t *pool, void *payload, size_t size, const char *file, unsigned line);
bool pool_free(pool_t *pool, void *payload); /* false after a fault */

pool_stats_t pool_stats(pool_t *pool);

/* Reports each block in use, lowest first, and counts them. The pool is locked meanwhile. */
size_t pool_report_leaks(pool_t *pool, void (*report)(void *context, const pool_origin_t *block),
                         void *context);

/* Checks every header, guard and link. The first fault goes to the hook. */
bool pool_check(pool_t *pool);

const char *pool_fault_name(pool_fault_t fault);

#endif

/* One operation of a trace. A worker reads these too, so the layout is the same at 32 bits. */
#ifndef TRACE_OP_H
#define TRACE_OP_H

#include <stdint.h>

typedef enum { OP_MALLOC, OP_CALLOC, OP_REALLOC, OP_FREE } op_kind_t;

#define OP_LETTERS "acrf" /* in a trace file */

/* A block is known by the index of the op that returned it. This stands for NULL. */
#define NO_BLOCK UINT32_MAX

/*
 * Every op but a free returns a block, and at most one later op takes it. A realloc to size 0 is
 * the exception: it frees its block, and no later op refers to it.
 */
typedef struct {
    uint64_t size;  /* bytes requested; 0 for a free */
    uint32_t block; /* the block that a realloc or a free takes, or NO_BLOCK */
    uint32_t kind;  /* an op_kind_t */
} op_t;

/* The bytes that a realloc of a block must carry over. */
static inline uint64_t op_kept_bytes(const op_t *ops, uint32_t realloc)
{
    uint64_t size = ops[realloc].size, old_size = ops[ops[realloc].block].size;

    return size < old_size ? size : old_size;
}

#endif

/* How an allocator lays out its blocks, as far as that could be inferred from its heap. */
#ifndef RUN_FORMAT_H
#define RUN_FORMAT_H

#include <stdint.h>

/* The fields that end in _at count the bytes before a payload. */
typedef struct {
    uint32_t header; /* bytes; 0 if nothing is known */
    uint32_t first;  /* the lowest payload's offset in the heap */

    /* From one payload to the next is ((word & mask) >> right << left) + add. */
    uint32_t size_at, mask, right, left, add;

    /* A block is in use if (word & use_mask) == in_use. The mask is 0 if no flag is known. */
    uint32_t use_at, use_mask, in_use;

    /* The same, in the size's word, for the block below. */
    uint32_t below_mask, below_in_use;

    uint32_t footer, footer_in_use; /* bytes, on a free block and on one in use */
} format_t;

static inline uint64_t format_size(const format_t *format, uint32_t word)
{
    return ((uint64_t)(word & format->mask) >> format->right << format->left) + format->add;
}

#endif

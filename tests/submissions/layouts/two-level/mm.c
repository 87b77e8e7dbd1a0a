/* Lists by size, found through a bitmap. A header points to the block below, so there is no footer.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct block {
    struct block *below;
    uint32_t bytes, is_free;
    struct block *next, **home; /* of a free block: `home` is the pointer that leads to it */
} block_t;

enum { HEAD = 16, LEAST = 32, BINS = 64, STEP = 2048 };

static block_t *bins[BINS], *top;
static uint64_t filled;

static block_t *above(block_t *block)
{
    return block == top ? NULL : (block_t *)((char *)block + block->bytes);
}

/* Two bins for each power of two. */
static int bin_of(size_t bytes)
{
    int power = 31 - __builtin_clz((unsigned)bytes);

    return 2 * power + (int)(bytes >> (power - 1) & 1);
}

static void file_away(block_t *block)
{
    int bin = bin_of(block->bytes);

    block->is_free = 1;
    block->next = bins[bin];
    block->home = &bins[bin];
    if (block->next)
        block->next->home = &block->next;
    bins[bin] = block;
    filled |= UINT64_C(1) << bin;
}

static void fetch(block_t *block)
{
    int bin = bin_of(block->bytes);

    *block->home = block->next;
    if (block->next)
        block->next->home = block->home;
    if (!bins[bin])
        filled &= ~(UINT64_C(1) << bin);
    block->is_free = 0;
}

static void absorb(block_t *lower, block_t *upper)
{
    block_t *beyond = above(upper);

    lower->bytes += upper->bytes;
    if (beyond)
        beyond->below = lower;
    else
        top = lower;
}

static void trim(block_t *block, size_t bytes)
{
    block_t *beyond = above(block), *rest = (block_t *)((char *)block + bytes);

    if (block->bytes - bytes < LEAST)
        return;
    rest->bytes = (uint32_t)(block->bytes - bytes);
    rest->below = block;
    block->bytes = (uint32_t)bytes;
    if (beyond)
        beyond->below = rest;
    else
        top = rest;
    file_away(rest);
}

static block_t *append(size_t bytes)
{
    block_t *block = mem_sbrk(bytes + STEP);

    if (block == (void *)-1)
        return NULL;
    block->below = top;
    block->bytes = (uint32_t)(bytes + STEP);
    block->is_free = 0;
    top = block;
    return block;
}

int mm_init(void)
{
    memset(bins, 0, sizeof bins);
    top = NULL;
    filled = 0;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t bytes = size <= LEAST - HEAD ? LEAST : (size + HEAD + 15) / 16 * 16;
    uint64_t larger = filled >> bin_of(bytes) >> 1;
    block_t *block = larger ? bins[bin_of(bytes) + 1 + __builtin_ctzll(larger)] : append(bytes);

    if (!block)
        return NULL;
    if (larger)
        fetch(block);
    trim(block, bytes);
    return (char *)block + HEAD;
}

void mm_free(void *ptr)
{
    block_t *block = (block_t *)((char *)ptr - HEAD), *upper = above(block), *lower = block->below;

    if (upper && upper->is_free) {
        fetch(upper);
        absorb(block, upper);
    }
    if (lower && lower->is_free) {
        fetch(lower);
        absorb(lower, block);
        block = lower;
    }
    file_away(block);
}

void *mm_realloc(void *ptr, size_t size)
{
    size_t room = ((block_t *)((char *)ptr - HEAD))->bytes - HEAD;

    if (size <= room)
        return ptr;

    void *moved = mm_malloc(size);

    if (!moved)
        return NULL;
    memcpy(moved, ptr, room);
    mm_free(ptr);
    return moved;
}

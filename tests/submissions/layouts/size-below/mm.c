/* A header has the size of the block below, and then its own. There are no footers and no lists. */
#include <stddef.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct {
    unsigned below; /* 0 in the first block */
    unsigned own;   /* with USED; the marker at the end has a size of 0 */
} header_t;

enum { USED = 1, UNIT = 16, LEAST_GROWTH = 2048 };

#define SIZE(header) ((header)->own & ~USED)
#define ABOVE(header) ((header_t *)((char *)(header) + SIZE(header)))
#define BELOW(header) ((header_t *)((char *)(header) - (header)->below))

static header_t *first;

static header_t *merge(header_t *block)
{
    if (!(ABOVE(block)->own & USED))
        block->own += ABOVE(block)->own;
    if (block->below && !(BELOW(block)->own & USED)) {
        BELOW(block)->own += block->own;
        block = BELOW(block);
    }
    ABOVE(block)->below = block->own;
    return block;
}

static header_t *grow(unsigned size)
{
    header_t *end = mem_sbrk(size);

    if (end == (void *)-1)
        return NULL;

    header_t *block = end - 1;

    block->own = size;
    ABOVE(block)->own = USED;
    return merge(block);
}

static void carve(header_t *block, unsigned size)
{
    unsigned spare = block->own - size;

    block->own = size | USED;
    if (spare) {
        header_t *rest = ABOVE(block);

        rest->below = size;
        rest->own = spare;
        ABOVE(rest)->below = spare;
    }
}

int mm_init(void)
{
    header_t *start = mem_sbrk(UNIT);

    if (start == (void *)-1)
        return -1;
    first = start + 1;
    first->below = 0;
    first->own = USED;
    return 0;
}

void *mm_malloc(size_t size)
{
    unsigned need = (size + sizeof(header_t) + UNIT - 1) / UNIT * UNIT;
    header_t *block = first;

    while (SIZE(block) && (block->own & USED || block->own < need))
        block = ABOVE(block);
    if (!SIZE(block))
        block = grow(need < LEAST_GROWTH ? LEAST_GROWTH : need);
    if (!block)
        return NULL;
    carve(block, need);
    return block + 1;
}

void mm_free(void *ptr)
{
    header_t *block = (header_t *)ptr - 1;

    block->own &= ~USED;
    merge(block);
}

void *mm_realloc(void *ptr, size_t size)
{
    size_t room = SIZE((header_t *)ptr - 1) - sizeof(header_t);

    if (size <= room)
        return ptr;

    void *moved = mm_malloc(size);

    if (!moved)
        return NULL;
    memcpy(moved, ptr, room);
    mm_free(ptr);
    return moved;
}

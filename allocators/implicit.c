/*
 * implicit.c - an implicit free list: the sizes in the headers are the only links.
 *
 *     +--------+------------+------+----------+--------+
 *     | in use |    free    |in use|  in use  |  free  |
 *     +--------+------------+------+----------+--------+
 *      `------^ `----------^ `----^ `--------^ `------^     a search steps over every block
 *
 * Nothing is simpler, and freeing takes constant time. But a search takes time in proportion to
 * all the blocks, free or not.
 */
enum { LINK_BYTES = 0 };

#include "parts/fit.h"
#include "parts/tagged_heap.h"

#define NO_POLICY_ORDER "there is no list to arrange, so blocks are always met in address order"

/* A block's own tags say that it is free, so there is nothing more to record, or to check. */
static void free_set_add(block_t *block)
{
    (void)block;
}

static void free_set_remove(block_t *block)
{
    (void)block;
}

static bool free_set_check(size_t free_count)
{
    (void)free_count;
    return true;
}

/* Searches up to `stop`, or to the end of the heap if that is NULL. */
static block_t *search(block_t *block, const block_t *stop, size_t size)
{
    block_t *choice = NULL;

    for (; block != stop && block_size(block); block = block_above(block))
        if (block_is_free(block) && consider(block, size, &choice))
            break;
    return choice;
}

static block_t *free_set_find(size_t size)
{
    if (POLICY_FIT != FIT_NEXT)
        return search(lowest_block, NULL, size);

    /* Next fit resumes at the block that it last took, and wraps around. */
    block_t *block = search(bookmark, NULL, size);

    return block ? block : search(lowest_block, bookmark, size);
}

int mm_init(void)
{
    return tagged_heap_start(0) ? 0 : -1;
}

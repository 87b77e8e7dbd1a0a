/*
 * explicit.c - one doubly linked list of the free blocks.
 *
 *     head ---------------------------------------.
 *                  .----------------------------. |
 *                  v                            | v
 *     +--------+--------------+--------+------+--------------+
 *     | in use | next prev .. | in use |in use| next prev .. |
 *     +--------+--------------+--------+------+--------------+
 *
 * A search skips the blocks in use, so it is fast when the heap is nearly full. The price is a
 * larger smallest block, since a free one must hold two pointers.
 */
#include "parts/bin.h"
#include "parts/tagged_heap.h"

static bin_t *free_blocks;

static void free_set_add(block_t *block)
{
    bin_add(free_blocks, block);
}

static void free_set_remove(block_t *block)
{
    bin_remove(free_blocks, block);
}

static block_t *free_set_find(size_t size)
{
    return bin_search(free_blocks, size);
}

static list_t *list_for(node_t *node)
{
    return block_is_free(block_of(node)) ? &free_blocks->list : NULL;
}

static bool free_set_check(size_t free_count)
{
    size_t listed = 0;

    return bin_check(free_blocks, list_for, &listed) &&
           holds(listed == free_count, "every free block is listed", free_blocks);
}

void mm_explain_heap(void)
{
    list_explain(&free_blocks->list, MIN_BLOCK);
}

int mm_init(void)
{
    free_blocks = tagged_heap_start(sizeof *free_blocks);
    return free_blocks ? 0 : -1;
}

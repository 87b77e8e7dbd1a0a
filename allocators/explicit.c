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
#include "parts/interface.h"
#include "parts/tagged_check.h"
#include "parts/tagged_heap.h"

enum { MIN_BLOCK = SMALLEST_BLOCK(sizeof(node_t)) };

/* ---- The free set: one list ---- */

static bin_t *free_blocks;

static inline void free_set_add(block_t *block)
{
    bin_add(free_blocks, block);
}

static inline void free_set_remove(block_t *block)
{
    bin_remove(free_blocks, block);
}

/* Returns a block that fits, and leaves it in the set; or NULL. */
static block_t *free_set_find(size_t size)
{
    return bin_search(free_blocks, size);
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    free_blocks = tagged_heap_start(sizeof *free_blocks);
    if (!free_blocks)
        return -1;
    return 0;
}

/* Tags a block that is not in the set as free, merges it, and adds it. */
static void make_free(block_t *block, size_t size)
{
    block_set(block, size, false);
    if (POLICY_COALESCE == COALESCE_IMMEDIATE)
        block = merge_with_neighbours(block, free_set_remove);
    if (POLICY_COALESCE == COALESCE_DEFERRED)
        merging_is_due = true;
    free_set_add(block);
}

/* Puts a block that is not in the set to use, and frees what it has beyond `size` bytes. */
static void use_and_split(block_t *block, size_t size)
{
    size_t spare = use_front(block, size, MIN_BLOCK);

    if (spare > 0)
        make_free(block_above(block), spare);
}

/* Finds a free block, or else makes one at the top of the heap, and cuts it to size. */
static void *allocate(size_t request)
{
    size_t size = block_size_for(request, MIN_BLOCK);
    block_t *block = free_set_find(size);

    if (!block && sweep_is_due()) {
        merge_whole_heap(free_set_add, free_set_remove);
        block = free_set_find(size);
    }
    if (block) {
        MM_EXPLAIN("found a free block of %zu bytes", block_size(block));
        free_set_remove(block);
    } else {
        block = take_from_top(size, free_set_remove);
    }
    if (!block)
        return NULL;
    use_and_split(block, size);
    return block_payload(block);
}

void *mm_malloc(size_t size)
{
    if (!request_is_possible(size))
        return NULL;
    return allocate(size);
}

static void release(void *payload)
{
    block_t *block = block_of(payload);

    MM_EXPLAIN("freed %zu bytes", block_size(block));
    make_free(block, block_size(block));
}

void mm_free(void *payload)
{
    if (payload)
        release(payload);
}

static bool resize_in_place(void *payload, size_t request)
{
    size_t size = block_size_for(request, MIN_BLOCK);

    if (!grow_in_place(block_of(payload), size, free_set_remove))
        return false;
    use_and_split(block_of(payload), size);
    return true;
}

void *mm_realloc(void *payload, size_t size)
{
    return reallocate(payload, size, resize_in_place, capacity_of, release);
}

void *mm_memalign(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, MIN_BLOCK);
}

/* ---- Checking and explaining ---- */

/* The list that this node belongs in, or NULL if its block is in use. */
static list_t *list_for(node_t *node)
{
    if (!block_is_free(block_of(node)))
        return NULL;
    return &free_blocks->list;
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    if (!tagged_heap_check(MIN_BLOCK, &free_count))
        return false;
    if (!bin_check(free_blocks, list_for, &listed))
        return false;
    return holds(listed == free_count, "every free block is listed", free_blocks);
}

void mm_explain_heap(void)
{
    list_explain(&free_blocks->list, MIN_BLOCK, size_around);
}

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
#include "parts/fit.h"
#include "parts/interface.h"
#include "parts/tagged_check.h"
#include "parts/tagged_heap.h"

#define NO_POLICY_ORDER "there is no list to arrange, so blocks are always met in address order"

enum { MIN_BLOCK = SMALLEST_BLOCK(0) };

/* ---- The free set: the heap itself ---- */

/* A block's own tags say that it is free, so there is nothing more to record. */
static void free_set_add(block_t *block)
{
    (void)block;
}

static void free_set_remove(block_t *block)
{
    (void)block;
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

    if (block)
        return block;
    return search(lowest_block, bookmark, size);
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    if (!tagged_heap_start(0))
        return -1;
    return 0;
}

/* Kept out of line: inlining it would shift the work meter's count. */
__attribute__((noinline)) static block_t *merge(block_t *block)
{
    return merge_with_neighbours(block, free_set_remove);
}

/* Tags a block that is not in the set as free, merges it, and adds it. */
static void make_free(block_t *block, size_t size)
{
    block_set(block, size, false);
    if (POLICY_COALESCE == COALESCE_IMMEDIATE)
        block = merge(block);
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
    } else {
        block = take_from_top(size, free_set_remove);
    }
    if (!block)
        return NULL;
    if (POLICY_FIT == FIT_NEXT)
        bookmark = block;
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

bool mm_checkheap(int line)
{
    size_t free_count = 0;

    (void)line;
    return tagged_heap_check(MIN_BLOCK, &free_count);
}

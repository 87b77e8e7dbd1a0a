/*
 * segregated.c - segregated fits: a free list for each range of sizes.
 *
 *     16-31      -> [24] <-> [24]
 *     32-63      -> [48] <-> [32] <-> [56]
 *     64-127     -> (empty)
 *     ...
 *     1 MiB up   -> [3 MiB]
 *
 * A search starts in the request's own class, and any block of a higher class fits. So it is
 * short, and even first fit comes close to best fit. Blocks split and merge as in explicit.c.
 */
#include "parts/bin.h"
#include "parts/interface.h"
#include "parts/tagged_check.h"
#include "parts/tagged_heap.h"

enum { MIN_BLOCK = SMALLEST_BLOCK(sizeof(node_t)) };

/* ---- The free set: a list for each class ---- */

enum { SMALLEST_LOG2 = 4, CLASSES = 17 };

static bin_t *bins;

static bin_t *bin_for(size_t size)
{
    unsigned index = floor_log2(size) - SMALLEST_LOG2;

    return &bins[index < CLASSES ? index : CLASSES - 1];
}

static void free_set_add(block_t *block)
{
    bin_add(bin_for(block_size(block)), block);
}

static void free_set_remove(block_t *block)
{
    bin_remove(bin_for(block_size(block)), block);
}

/* Searches the size's own class and those above it. */
static block_t *free_set_find(size_t size)
{
    bin_t *own = bin_for(size), *last = &bins[CLASSES - 1];
    block_t *block = NULL;

    /* Worst fit wants the largest block of all, so it starts from the other end. */
    for (ptrdiff_t step = 0; !block && step <= last - own; step++)
        block = bin_search(POLICY_FIT == FIT_WORST ? last - step : own + step, size);
    return block;
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    bins = tagged_heap_start(CLASSES * sizeof *bins);
    if (!bins)
        return -1;
    return 0;
}

/* Tags a block that is not in the set as free, merges it, and adds it. */
static inline void make_free(block_t *block, size_t size)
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
    return &bin_for(size_around(node))->list;
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    if (!tagged_heap_check(MIN_BLOCK, &free_count))
        return false;
    for (size_t i = 0; i < CLASSES; i++)
        if (!bin_check(&bins[i], list_for, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", bins);
}

void mm_explain_heap(void)
{
    for (size_t i = 0; i < CLASSES; i++)
        list_explain(&bins[i].list, (size_t)1 << (SMALLEST_LOG2 + i), size_around);
}

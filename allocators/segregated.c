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
#include "parts/tagged_heap.h"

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

static block_t *free_set_find(size_t size)
{
    bin_t *own = bin_for(size), *last = &bins[CLASSES - 1];
    block_t *block = NULL;

    /* Worst fit wants the largest block of all, so it starts from the other end. */
    for (ptrdiff_t step = 0; !block && step <= last - own; step++)
        block = bin_search(POLICY_FIT == FIT_WORST ? last - step : own + step, size);
    return block;
}

static list_t *list_for(node_t *node)
{
    return block_is_free(block_of(node)) ? &bin_for(node_size(node))->list : NULL;
}

static bool free_set_check(size_t free_count)
{
    size_t listed = 0;

    for (size_t i = 0; i < CLASSES; i++)
        if (!bin_check(&bins[i], list_for, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", bins);
}

void mm_explain_heap(void)
{
    for (size_t i = 0; i < CLASSES; i++)
        list_explain(&bins[i].list, (size_t)1 << (SMALLEST_LOG2 + i));
}

int mm_init(void)
{
    bins = tagged_heap_start(CLASSES * sizeof *bins);
    return bins ? 0 : -1;
}

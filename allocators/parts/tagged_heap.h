/*
 * ---- A heap of tagged blocks: splitting, merging, growth and resizing ----
 *
 *     | the strategy's table | footer | block | block | ... | block | header |
 *                              in use                                 in use, size 0
 *
 * The two lone tags give every block a neighbour on each side. Every free block is also in the
 * strategy's free set: its lists, or whatever else it searches.
 */
#pragma once

#include "block.h"

/*
 * A strategy's function that adds a block to its free set, or removes one. A block is removed while
 * its size is still as it was added.
 */
typedef void set_change_t(block_t *block);

static block_t *lowest_block;
static block_t *bookmark;   /* for next fit without a list: merging keeps it on a block */
static bool merging_is_due; /* with deferred merging: a block was freed since the last sweep */

/* Returns the strategy's table, zeroed, or NULL. */
static void *tagged_heap_start(size_t table_size)
{
    void *table = heap_start(table_size + 2 * sizeof(tag_t), 0);

    if (!table)
        return NULL;
    lowest_block = block_of(heap_end());
    lowest_block->header = IN_USE;
    *footer_below(lowest_block) = IN_USE;
    bookmark = lowest_block;
    merging_is_due = false;
    return table;
}

/* Joins a block with the one above it. Neither may be in the set. */
static void absorb_above(block_t *block)
{
    block_t *above = block_above(block);

    if (POLICY_FIT == FIT_NEXT && bookmark == above)
        bookmark = block;
    block_set(block, block_size(block) + block_size(above), !block_is_free(block));
}

/* Takes a free block that is not in the set, and returns one. */
static block_t *merge_with_neighbours(block_t *block, set_change_t *set_remove)
{
    while (block_is_free(block_above(block))) {
        MM_EXPLAIN("merged with %zu bytes above", block_size(block_above(block)));
        set_remove(block_above(block));
        absorb_above(block);
    }
    if (below_is_free(block)) {
        block = block_below(block);
        MM_EXPLAIN("merged with %zu bytes below", block_size(block));
        set_remove(block);
        absorb_above(block);
    }
    return block;
}

/* The sweep that deferred merging makes. */
static void merge_whole_heap(set_change_t *set_add, set_change_t *set_remove)
{
    MM_EXPLAIN("swept the heap");
    for (block_t *block = lowest_block; block_size(block); block = block_above(block)) {
        if (block_is_free(block) && block_is_free(block_above(block))) {
            set_remove(block);
            set_add(merge_with_neighbours(block, set_remove));
        }
    }
    merging_is_due = false;
}

/*
 * Puts a block that is not in the set to use, cut down to `size` bytes if the rest is worth
 * keeping. Returns the size of that rest, which the caller must free, or 0.
 */
static inline size_t use_front(block_t *block, size_t size, size_t min_block)
{
    size_t spare = block_size(block) - size;

    if (spare < larger(min_block, POLICY_SPLIT)) {
        block_set(block, size + spare, true);
        return 0;
    }
    MM_EXPLAIN("split off %zu bytes", spare);
    block_at(block, size)->header = 0;
    block_set(block, size, true);
    return spare;
}

/* Takes a block with room to spare, and frees what comes before an aligned payload and after it. */
static void *allocate_aligned(size_t alignment, size_t request, size_t min_block)
{
    if (alignment <= ALIGNMENT || request == 0 || request > HEAP_LIMIT)
        return mm_malloc(request);

    size_t size = block_size_for(request, min_block);
    char *payload = mm_malloc(size + min_block + alignment);

    if (!payload)
        return NULL;

    size_t skipped = min_block + -((uintptr_t)payload + min_block) % alignment;
    size_t rest = block_size(block_of(payload)) - skipped;
    block_t *block = block_of(payload + skipped);

    block->header = 0;
    block_set(block_of(payload), skipped, true);

    block_set(block, rest, true);
    mm_free(payload);

    size_t spare = use_front(block, size, min_block);

    if (spare) {
        block_set(block_above(block), spare, true);
        mm_free(block_payload(block_above(block)));
    }
    return block_payload(block);
}

/* Returns a new free block of at least `size` bytes, unmerged and not in the set, or NULL. */
static block_t *grow_heap(size_t size)
{
    size_t amount = round_up(larger(size, POLICY_GROW), ALIGNMENT);
    void *start = heap_extend(amount);

    if (!start && amount != size) { /* near the limit, a small request may still fit */
        amount = size;
        start = heap_extend(amount);
    }
    if (!start)
        return NULL;

    block_t *block = block_of(start); /* the old end marker becomes its header */

    MM_EXPLAIN("grew the heap by %zu bytes", amount);
    block_at(block, amount)->header = IN_USE;
    block_set(block, amount, false);
    return block;
}

/* Whether merging could yet make a block for a search that has failed. */
static inline bool sweep_is_due(void)
{
    return POLICY_COALESCE == COALESCE_DEFERRED && merging_is_due;
}

/* For when no free block will do. Returns one that does and is not in the set, or NULL. */
static block_t *take_from_top(size_t size, set_change_t *set_remove)
{
    /* A free block at the top of the heap need only be made up to size. */
    block_t *end = block_of(heap_end());

    if (POLICY_COALESCE == COALESCE_NEVER || !below_is_free(end))
        return grow_heap(size);

    block_t *block = block_below(end);

    if (block_size(block) < size && !grow_heap(size - block_size(block)))
        return NULL;
    set_remove(block);
    if (block_size(block) < size)
        absorb_above(block);
    return block;
}

/*
 * Makes a block in use at least `size` bytes, or changes nothing and returns false. It grows over a
 * free block above it, and at the top of the heap into new memory too.
 */
static bool grow_in_place(block_t *block, size_t size, set_change_t *set_remove)
{
    block_t *above = block_above(block);
    size_t reach = block_size(block); /* how large it can be without new memory */

    if (block_is_free(above))
        reach += block_size(above);
    if (reach < size) {
        if (block_size(block_at(block, reach)) != 0) /* not the end marker */
            return false;
        if (!grow_heap(size - reach))
            return false;
    }
    if (block_size(block) < size && block_size(block) < reach) {
        set_remove(above);
        absorb_above(block);
    }
    if (block_size(block) < size)
        absorb_above(block); /* the new memory */
    return true;
}

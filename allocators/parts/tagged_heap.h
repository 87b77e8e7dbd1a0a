/*
 * ---- A heap of tagged blocks: splitting, merging, growth and resizing ----
 *
 *     | the strategy's table | footer | block | block | ... | block | header |
 *                              in use                                 in use, size 0
 *
 * The two lone tags give every block a neighbour on each side. The strategy decides only how free
 * blocks are found, by defining the four functions below. Every free block is in its set.
 */
#pragma once

#include "block.h"
#include "interface.h"

static void free_set_add(block_t *block);
static void free_set_remove(block_t *block); /* called while its size is as it was added */
static block_t *free_set_find(size_t size);  /* leaves it in the set; NULL if none will do */
static bool free_set_check(size_t free_count);

static block_t *lowest_block;
static block_t *bookmark;   /* for the strategy's use: merging keeps it on a block */
static bool merging_is_due; /* with deferred merging: a block was freed since the last sweep */

/* Returns the strategy's table, zeroed, or NULL. */
static void *tagged_heap_start(size_t table_size)
{
    void *table = heap_start(table_size + 2 * sizeof(tag_t), 0);

    if (table) {
        bookmark = lowest_block = block_of(heap_end());
        *footer_below(lowest_block) = lowest_block->header = IN_USE;
        merging_is_due = false;
    }
    return table;
}

/* Neither block may be in the set. */
static void absorb_above(block_t *block)
{
    block_t *above = block_above(block);

    if (POLICY_FIT == FIT_NEXT && bookmark == above)
        bookmark = block;
    block_set(block, block_size(block) + block_size(above), !block_is_free(block));
}

/* Takes a free block that is not in the set, and returns one. */
static block_t *merge_with_neighbours(block_t *block)
{
    while (block_is_free(block_above(block))) {
        MM_EXPLAIN("merged with %zu bytes above", block_size(block_above(block)));
        free_set_remove(block_above(block));
        absorb_above(block);
    }
    if (below_is_free(block)) {
        block = block_below(block);
        MM_EXPLAIN("merged with %zu bytes below", block_size(block));
        free_set_remove(block);
        absorb_above(block);
    }
    return block;
}

static void merge_whole_heap(void)
{
    MM_EXPLAIN("swept the heap");
    for (block_t *block = lowest_block; block_size(block); block = block_above(block)) {
        if (block_is_free(block) && block_is_free(block_above(block))) {
            free_set_remove(block);
            free_set_add(merge_with_neighbours(block));
        }
    }
    merging_is_due = false;
}

static void make_free(block_t *block, size_t size)
{
    block_set(block, size, false);
    if (POLICY_COALESCE == COALESCE_IMMEDIATE)
        block = merge_with_neighbours(block);
    if (POLICY_COALESCE == COALESCE_DEFERRED)
        merging_is_due = true;
    free_set_add(block);
}

/* Puts a block that is not in the set to use, and frees what it has beyond `size` bytes. */
static void use_and_split(block_t *block, size_t size)
{
    size_t spare = block_size(block) - size;

    if (spare < larger(MIN_BLOCK, POLICY_SPLIT)) {
        block_set(block, size + spare, true);
        return;
    }
    MM_EXPLAIN("split off %zu bytes", spare);
    block_at(block, size)->header = 0;
    block_set(block, size, true);
    make_free(block_above(block), spare);
}

/* Returns a new free block of at least `size` bytes, unmerged and not in the set, or NULL. */
static block_t *grow_heap(size_t size)
{
    size_t amount = round_up(larger(size, POLICY_GROW), ALIGNMENT);
    void *start = heap_extend(amount);

    /* Near the limit, a small request may still fit. */
    if (!start && (amount == size || !(start = heap_extend(amount = size))))
        return NULL;

    block_t *block = block_of(start); /* the old end marker becomes its header */

    MM_EXPLAIN("grew the heap by %zu bytes", amount);
    block_at(block, amount)->header = IN_USE;
    block_set(block, amount, false);
    return block;
}

/* Returns a free block of at least `size` bytes that is not in the set, or NULL. */
static block_t *take_block(size_t size)
{
    block_t *block = free_set_find(size);

    if (!block && POLICY_COALESCE == COALESCE_DEFERRED && merging_is_due) {
        merge_whole_heap();
        block = free_set_find(size);
    }
    if (block) {
        MM_EXPLAIN("found a free block of %zu bytes", block_size(block));
        free_set_remove(block);
        return block;
    }

    /* A free block at the top of the heap need only be made up to size. */
    block_t *end = block_of(heap_end());

    if (POLICY_COALESCE == COALESCE_NEVER || !below_is_free(end))
        return grow_heap(size);
    block = block_below(end);
    if (block_size(block) < size && !grow_heap(size - block_size(block)))
        return NULL;
    free_set_remove(block);
    if (block_size(block) < size)
        absorb_above(block);
    return block;
}

static void *allocate(size_t request)
{
    size_t size = block_size_for(request);
    block_t *block = take_block(size);

    if (!block)
        return NULL;
    if (POLICY_FIT == FIT_NEXT)
        bookmark = block;
    use_and_split(block, size);
    return block_payload(block);
}

static void release(void *payload)
{
    MM_EXPLAIN("freed %zu bytes", block_size(block_of(payload)));
    make_free(block_of(payload), block_size(block_of(payload)));
}

static size_t capacity_of(void *payload)
{
    return block_size(block_of(payload)) - block_overhead();
}

/* A block grows over a free one above it, and at the top of the heap into new memory too. */
static bool resize_in_place(void *payload, size_t request)
{
    block_t *block = block_of(payload), *above = block_above(block);
    size_t size = block_size_for(request);
    size_t reach = block_size(block) + (block_is_free(above) ? block_size(above) : 0);

    if (reach < size && (block_size(block_at(block, reach)) != 0 || !grow_heap(size - reach)))
        return false;
    if (block_size(block) < size && block_size(block) < reach) {
        free_set_remove(above);
        absorb_above(block);
    }
    if (block_size(block) < size)
        absorb_above(block);
    use_and_split(block, size);
    return true;
}

#include "tagged_check.h"

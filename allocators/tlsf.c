/*
 * tlsf.c - two-level segregated fit: malloc and free in constant time.
 *
 *     rows in use   0 1 1 0 ...          a row for each power of two, cut into 16 equal classes
 *                     | |
 *     256-511    <----' |                0 0 1 0 ... 0    -> [296] <-> [288]
 *     512-1023   <------'                1 0 0 0 ... 1    -> [512];  -> [1016]
 *                                        classes in use
 *
 * A request is rounded up to the start of a class, so that any block in that class or above will
 * do. Two bit scans find the first such class that has one. No list is ever searched.
 */
#include "parts/interface.h"
#include "parts/list.h"
#include "parts/tagged_check.h"
#include "parts/tagged_heap.h"

#define NO_POLICY_FIT "it takes the head of the first list that is sure to fit, and never searches"
#define NO_POLICY_ORDER_ADDRESS "a sorted insertion does not take constant time"
#define NO_POLICY_ORDER_SIZE "a sorted insertion does not take constant time"
#define NO_POLICY_COALESCE_DEFERRED "a sweep of the heap does not take constant time"

enum { MIN_BLOCK = SMALLEST_BLOCK(sizeof(node_t)) };

/* ---- The free set: a table of lists, and bitmaps of those in use ---- */

/* Row 0 is for the sizes below 128, in steps of 8. Row 1 starts at 128. */
enum { COLUMNS_LOG2 = 4, COLUMNS = 1 << COLUMNS_LOG2, ROW_1_LOG2 = 7, ROWS = 26 };

typedef struct {
    unsigned row, column;
} class_t;

static struct {
    uint32_t rows_in_use;
    uint16_t columns_in_use[ROWS];
    list_t lists[ROWS][COLUMNS];
} * table;

/* How many bytes lie between the start of this size's class and the start of the next. */
static size_t class_width(size_t size)
{
    return (size_t)1 << (floor_log2(size | 1 << ROW_1_LOG2) - COLUMNS_LOG2);
}

static class_t class_of(size_t size)
{
    unsigned row = 0;

    if (size >= 1 << ROW_1_LOG2)
        row = floor_log2(size) - ROW_1_LOG2 + 1;
    return (class_t){row, (unsigned)(size / class_width(size) % COLUMNS)};
}

static list_t *list_of(class_t cell)
{
    return &table->lists[cell.row][cell.column];
}

static void free_set_add(block_t *block)
{
    class_t cell = class_of(block_size(block));

    list_insert(list_of(cell), block_payload(block), size_around);
    table->columns_in_use[cell.row] |= (uint16_t)(1U << cell.column);
    table->rows_in_use |= 1U << cell.row;
}

static void free_set_remove(block_t *block)
{
    class_t cell = class_of(block_size(block));

    list_remove(list_of(cell), block_payload(block));
    if (!list_of(cell)->head)
        table->columns_in_use[cell.row] &= (uint16_t) ~(1U << cell.column);
    if (!table->columns_in_use[cell.row])
        table->rows_in_use &= ~(1U << cell.row);
}

/* The head of the first list whose blocks all fit: in the same row, or else in a higher one. */
static block_t *free_set_find(size_t size)
{
    class_t cell = class_of(size + class_width(size) - 1);
    unsigned columns = table->columns_in_use[cell.row] & (UINT_MAX << cell.column);

    if (!columns) {
        unsigned rows = table->rows_in_use & (UINT_MAX << (cell.row + 1));

        if (!rows)
            return NULL;
        cell.row = (unsigned)__builtin_ctz(rows);
        columns = table->columns_in_use[cell.row];
    }
    cell.column = (unsigned)__builtin_ctz(columns);
    MM_EXPLAIN("row %u, column %u", cell.row, cell.column);
    return block_of(list_of(cell)->head);
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    table = tagged_heap_start(sizeof *table);
    if (!table)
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
    return list_of(class_of(size_around(node)));
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    if (!tagged_heap_check(MIN_BLOCK, &free_count))
        return false;
    for (unsigned row = 0; row < ROWS; row++) {
        unsigned columns = 0;

        for (unsigned column = 0; column < COLUMNS; column++) {
            if (!list_check(&table->lists[row][column], list_for, size_around, &listed))
                return false;
            if (table->lists[row][column].head)
                columns |= 1U << column;
        }

        bool row_in_use = (table->rows_in_use >> row) & 1;
        bool match = table->columns_in_use[row] == columns && row_in_use == (columns != 0);

        if (!holds(match, "the bitmaps match the lists", table->lists[row]))
            return false;
    }
    return holds(listed == free_count, "every free block is listed", table);
}

void mm_explain_heap(void)
{
    for (size_t size = 0; size < HEAP_LIMIT; size += class_width(size))
        list_explain(list_of(class_of(size)), size, size_around);
}

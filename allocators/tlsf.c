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
#include "parts/list.h"

enum { LINK_BYTES = sizeof(node_t) };

#include "parts/tagged_heap.h"

#define NO_POLICY_FIT "it takes the head of the first list that is sure to fit, and never searches"
#define NO_POLICY_ORDER_ADDRESS "a sorted insertion does not take constant time"
#define NO_POLICY_ORDER_SIZE "a sorted insertion does not take constant time"
#define NO_POLICY_COALESCE_DEFERRED "a sweep of the heap does not take constant time"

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

static size_t node_size(node_t *node)
{
    return block_size(block_of(node));
}

static size_t class_width(size_t size)
{
    return (size_t)1 << (floor_log2(size | 1 << ROW_1_LOG2) - COLUMNS_LOG2);
}

static class_t class_of(size_t size)
{
    unsigned row = size < 1 << ROW_1_LOG2 ? 0 : floor_log2(size) - ROW_1_LOG2 + 1;

    return (class_t){row, (unsigned)(size / class_width(size) % COLUMNS)};
}

static list_t *list_of(class_t cell)
{
    return &table->lists[cell.row][cell.column];
}

static void free_set_add(block_t *block)
{
    class_t cell = class_of(block_size(block));

    list_insert(list_of(cell), block_payload(block));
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

static block_t *free_set_find(size_t size)
{
    class_t cell = class_of(size + class_width(size) - 1);
    unsigned columns = table->columns_in_use[cell.row] & UINT_MAX << cell.column;

    if (!columns) {
        unsigned rows = table->rows_in_use & UINT_MAX << (cell.row + 1);

        if (!rows)
            return NULL;
        cell.row = (unsigned)__builtin_ctz(rows);
        columns = table->columns_in_use[cell.row];
    }
    cell.column = (unsigned)__builtin_ctz(columns);
    MM_EXPLAIN("row %u, column %u", cell.row, cell.column);
    return block_of(list_of(cell)->head);
}

static list_t *list_for(node_t *node)
{
    return block_is_free(block_of(node)) ? list_of(class_of(node_size(node))) : NULL;
}

static bool free_set_check(size_t free_count)
{
    size_t listed = 0;

    for (unsigned row = 0; row < ROWS; row++) {
        unsigned columns = 0;

        for (unsigned column = 0; column < COLUMNS; column++) {
            if (!list_check(&table->lists[row][column], list_for, &listed))
                return false;
            columns |= (table->lists[row][column].head ? 1U : 0) << column;
        }
        if (!holds(table->columns_in_use[row] == columns &&
                       (table->rows_in_use >> row & 1) == (columns != 0),
                   "the bitmaps match the lists", table->lists[row]))
            return false;
    }
    return holds(listed == free_count, "every free block is listed", table);
}

void mm_explain_heap(void)
{
    for (size_t size = 0; size < HEAP_LIMIT; size += class_width(size))
        list_explain(list_of(class_of(size)), size);
}

int mm_init(void)
{
    table = tagged_heap_start(sizeof *table);
    return table ? 0 : -1;
}

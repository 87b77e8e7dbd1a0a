/*
 * buddy.c - a binary buddy system. Every block's size is a power of two, and its offset is a
 * multiple of its size.
 *
 *     |              256              |
 *     |      128      |      128      |     a block splits into two buddies,
 *     |  64   |  64   |                     and merges only with its own buddy,
 *     |32 |32 |                             whose offset differs in one bit
 *
 * Splitting and merging are quick and need no footers. The price is internal fragmentation: a
 * request just over a power of two wastes nearly half of its block.
 */
#include "parts/interface.h"
#include "parts/list.h"

#define NO_POLICY_FIT                                                                              \
    "the smallest size that has a free block is always taken, and its blocks are all alike"
#define NO_POLICY_ORDER_SIZE "the blocks of a list all have one size"
#define NO_POLICY_FOOTERS "a buddy is found by arithmetic, so no block has a footer"

typedef struct {
    uint16_t log2_size;
    uint16_t in_use; /* 1, plus the steps of ALIGNMENT by which mm_memalign moved the payload up */
} block_t;

enum {
    LOG2_LIMIT = 31,
    SMALLEST_LOG2 = ALIGNMENT > 32 ? 6 : 4 + (sizeof(node_t) > 8 || ALIGNMENT > 16)
};

static list_t *lists; /* by log2_size */
static char *base;    /* offset 0 */
static size_t extent; /* the offset where the blocks end */

static block_t *block_at(size_t offset)
{
    return (void *)(base + offset);
}

static size_t offset_of(const block_t *block)
{
    return (size_t)((const char *)block - base);
}

static block_t *block_of(void *payload)
{
    return (block_t *)payload - 1;
}

/* How far up a payload was moved. It has a copy of its block's header before it. */
static size_t shift_of(const block_t *header)
{
    return header->in_use ? (header->in_use - 1U) * (size_t)ALIGNMENT : 0;
}

static block_t *block_around(void *payload)
{
    return block_of((char *)payload - shift_of(block_of(payload)));
}

static size_t block_size(const block_t *block)
{
    return (size_t)1 << block->log2_size;
}

static size_t node_size(void *node)
{
    return block_size(block_of(node));
}

/* The smallest power of two that holds `size` bytes and can be a block. */
static unsigned log2_size_for(size_t size)
{
    return floor_log2(larger(size, 1 << SMALLEST_LOG2) - 1) + 1;
}

/* The block's buddy, if that exists, is free and is in one piece. */
static block_t *free_buddy(size_t offset, unsigned log2_size)
{
    size_t other = offset ^ ((size_t)1 << log2_size);
    block_t *buddy = other < extent ? block_at(other) : NULL;

    if (!buddy || buddy->in_use || buddy->log2_size != log2_size)
        return NULL;
    return buddy;
}

static void unlist(block_t *block)
{
    list_remove(&lists[block->log2_size], (void *)(block + 1));
}

/* Lists a block as free, after merging it for as long as its buddy is free too, if `merge`. */
static block_t *make_free(size_t offset, unsigned log2_size, bool merge)
{
    while (merge) {
        block_t *buddy = free_buddy(offset, log2_size);

        if (!buddy)
            break;
        MM_EXPLAIN("merged with its %zu-byte buddy", block_size(buddy));
        unlist(buddy);
        offset &= ~block_size(buddy); /* the lower of the two */
        log2_size++;
    }
    *block_at(offset) = (block_t){.log2_size = (uint16_t)log2_size};
    list_insert(&lists[log2_size], (void *)(block_at(offset) + 1), node_size);
    return block_at(offset);
}

/* The sweep that deferred merging makes. */
static void merge_whole_heap(void)
{
    for (size_t offset = 0; offset < extent;) {
        block_t *block = block_at(offset);

        if (!block->in_use && free_buddy(offset, block->log2_size)) {
            unlist(block);
            block = make_free(offset, block->log2_size, true);
        }
        offset = offset_of(block) + block_size(block);
    }
}

/* The smallest free block of this size or more, or NULL. */
static block_t *find(unsigned log2_size)
{
    for (; log2_size < LOG2_LIMIT; log2_size++)
        if (lists[log2_size].head)
            return block_of(lists[log2_size].head);
    return NULL;
}

/* Repeats a search that failed, and returns whether it has now put a block in `*block`. */
static bool find_again(unsigned log2_size, block_t **block)
{
    *block = find(log2_size);
    return *block != NULL;
}

/* Adds one block of the size wanted, or a smaller one if the extent is not yet a multiple of it. */
static bool grow_heap(unsigned log2_size)
{
    unsigned wanted = log2_size_for(larger((size_t)1 << log2_size, POLICY_GROW));
    unsigned step = (unsigned)__builtin_ctz((unsigned)extent | 1U << wanted);

    if (!heap_extend((size_t)1 << step))
        return false;
    MM_EXPLAIN("grew the heap by %zu bytes", (size_t)1 << step);
    extent += (size_t)1 << step;
    make_free(extent - ((size_t)1 << step), step, POLICY_COALESCE != COALESCE_NEVER);
    return true;
}

/* Halves a block down to size. The upper halves need no merging: their buddies are in use. */
static void use_and_split(block_t *block, unsigned log2_size)
{
    block->in_use = true;
    while (block->log2_size > log2_size && block_size(block) / 2 >= larger(1, POLICY_SPLIT)) {
        block->log2_size--;
        MM_EXPLAIN("halved it to %zu", block_size(block));
        make_free(offset_of(block) + block_size(block), block->log2_size, false);
    }
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    lists = heap_start(LOG2_LIMIT * sizeof *lists, sizeof(block_t));
    base = heap_end();
    extent = 0;
    if (!lists)
        return -1;
    return 0;
}

static void *allocate(size_t request)
{
    unsigned log2_size = log2_size_for(request + sizeof(block_t));
    block_t *block = find(log2_size);

    if (!block && POLICY_COALESCE == COALESCE_DEFERRED)
        merge_whole_heap();
    while (!block && !find_again(log2_size, &block)) {
        if (log2_size >= LOG2_LIMIT || !grow_heap(log2_size))
            return NULL;
    }
    MM_EXPLAIN("found a free block of %zu bytes", block_size(block));
    unlist(block);
    use_and_split(block, log2_size);
    return block + 1;
}

void *mm_malloc(size_t size)
{
    if (!request_is_possible(size))
        return NULL;
    return allocate(size);
}

/* A block cannot start just anywhere, so the payload moves up within a larger one. */
void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= ALIGNMENT || !request_is_possible(size))
        return mm_malloc(size);

    char *payload = alignment / ALIGNMENT < UINT16_MAX ? mm_malloc(size + alignment) : NULL;

    if (!payload)
        return NULL;

    size_t shift = -(uintptr_t)payload % alignment;

    block_of(payload)->in_use = (uint16_t)(1 + shift / ALIGNMENT);
    *block_of(payload + shift) = *block_of(payload);
    return payload + shift;
}

static void release(void *payload)
{
    block_t *block = block_around(payload);

    MM_EXPLAIN("freed %zu bytes", block_size(block));
    make_free(offset_of(block), block->log2_size, POLICY_COALESCE == COALESCE_IMMEDIATE);
}

static size_t capacity_of(void *payload)
{
    return block_size(block_of(payload)) - sizeof(block_t) - shift_of(block_of(payload));
}

/* A block can grow only while it is the lower buddy of a free one. */
static bool resize_in_place(void *payload, size_t request)
{
    block_t *block = block_of(payload);
    size_t offset = offset_of(block);
    unsigned wanted = log2_size_for(request + sizeof(block_t));

    if (shift_of(block))
        return false;
    for (unsigned log2_size = block->log2_size; log2_size < wanted; log2_size++)
        if (((offset >> log2_size) & 1) || !free_buddy(offset, log2_size))
            return false;
    for (; block->log2_size < wanted; block->log2_size++)
        unlist(block_at(offset + block_size(block)));
    use_and_split(block, wanted);
    return true;
}

void mm_free(void *payload)
{
    if (payload)
        release(payload);
}

void *mm_realloc(void *payload, size_t size)
{
    return reallocate(payload, size, resize_in_place, capacity_of, release);
}

/* ---- Checking and explaining ---- */

void mm_explain_heap(void)
{
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        list_explain(&lists[i], (size_t)1 << i, node_size);
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (size_t offset = 0; offset < extent; offset += block_size(block_at(offset))) {
        block_t *block = block_at(offset);

        char *payload = (char *)(block + 1) + shift_of(block);

        visit(block, block_size(block), block->in_use ? payload : NULL, capacity_of(payload));
    }
}

/* The list that this node belongs in, or NULL if it is not in a free block. */
static list_t *list_for(node_t *node)
{
    block_t *block = block_of(node);

    if (block->in_use || block->log2_size >= LOG2_LIMIT)
        return NULL;
    return &lists[block->log2_size];
}

static bool block_check(block_t *block)
{
    size_t offset = offset_of(block);
    bool has_a_size = block->log2_size >= SMALLEST_LOG2 && block->log2_size < LOG2_LIMIT;

    if (!holds(has_a_size && block_size(block) <= extent - offset, "a block ends inside the heap",
               block))
        return false;
    if (!holds(offset % block_size(block) == 0, "an offset is a multiple of the size", block))
        return false;
    if (POLICY_COALESCE == COALESCE_IMMEDIATE && !block->in_use)
        return holds(!free_buddy(offset, block->log2_size), "free buddies are merged", block);
    return true;
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    for (size_t offset = 0; offset < extent; offset += block_size(block_at(offset))) {
        block_t *block = block_at(offset);

        if (!block_check(block))
            return false;
        if (!block->in_use)
            free_count++;
    }
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        if (!list_check(&lists[i], list_for, node_size, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", lists);
}

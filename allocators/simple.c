/*
 * simple.c - simple segregated storage. Each size class is a power of two, and carves its own
 * chunks into equal blocks, which never split or merge.
 *
 *     | 32 | map | 32 | 32 | 32 | ... | 512 | map |  512  |  512  | ... | 32 | map | ...
 *     `------------ a chunk ----------'
 *
 * Chunks start at multiples of one stride, so a block needs no header: its address leads to its
 * chunk, which gives the size. A block larger than a chunk has a run of strides to itself.
 * Both calls take constant time, but memory that one class has taken never serves another.
 */
#include "parts/interface.h"
#include "parts/list.h"

#define NO_POLICY_FIT "the blocks of a class are all alike, so there is nothing to choose between"
#define NO_POLICY_ORDER_SIZE "the blocks of a list all have one size"
#define NO_POLICY_COALESCE "its blocks never merge"
#define NO_POLICY_SPLIT "its blocks never split"
#define NO_POLICY_FOOTERS "its blocks have no tags at all"

typedef struct {
    uint32_t log2_size;
    uint8_t in_use[]; /* a bit for each block. Only walking and checking need it. */
} chunk_t;

enum { SMALLEST_LOG2 = 4, LOG2_LIMIT = 31 };

static list_t *lists; /* by log2_size */
static char *base;    /* the first chunk */

/* The bytes of a chunk that are for blocks. */
static size_t chunk_room(void)
{
    return round_up(larger(POLICY_GROW, 1), 1 << SMALLEST_LOG2);
}

static size_t chunk_header_size(void)
{
    return round_up(sizeof(chunk_t) + (chunk_room() >> SMALLEST_LOG2) / CHAR_BIT + 1, ALIGNMENT);
}

static size_t stride(void)
{
    return chunk_header_size() + chunk_room();
}

static size_t blocks_in_chunk(unsigned log2_size)
{
    return larger(chunk_room() >> log2_size, 1);
}

static size_t chunk_size(unsigned log2_size)
{
    return round_up(chunk_header_size() + ((size_t)1 << log2_size), stride());
}

static chunk_t *chunk_of(void *block)
{
    return (void *)(base + (size_t)((char *)block - base) / stride() * stride());
}

static char *block_in(chunk_t *chunk, size_t index)
{
    return (char *)chunk + chunk_header_size() + (index << chunk->log2_size);
}

static size_t index_of(void *block)
{
    return (size_t)((char *)block - block_in(chunk_of(block), 0)) >> chunk_of(block)->log2_size;
}

static bool is_in_use(void *block)
{
    return chunk_of(block)->in_use[index_of(block) / CHAR_BIT] >> index_of(block) % CHAR_BIT & 1;
}

static void flip_in_use(void *block)
{
    chunk_of(block)->in_use[index_of(block) / CHAR_BIT] ^=
        (uint8_t)(1U << index_of(block) % CHAR_BIT);
}

static size_t capacity_of(void *payload)
{
    return (size_t)1 << chunk_of(payload)->log2_size;
}

static size_t node_size(node_t *node)
{
    return capacity_of(node);
}

static unsigned log2_size_for(size_t request)
{
    return floor_log2(larger(request, 1 << SMALLEST_LOG2) - 1) + 1;
}

static bool add_chunk(unsigned log2_size)
{
    chunk_t *chunk = heap_extend(chunk_size(log2_size));
    size_t count = blocks_in_chunk(log2_size);

    if (!chunk)
        return false;
    MM_EXPLAIN("grew the heap by a chunk of %zu blocks", count);
    memset(chunk, 0, chunk_header_size());
    chunk->log2_size = log2_size;

    /* In whichever direction leaves the lowest block at the head. */
    for (size_t i = 0; i < count; i++)
        list_insert(&lists[log2_size],
                    (void *)block_in(chunk, POLICY_ORDER == ORDER_FIFO ? i : count - 1 - i));
    return true;
}

static void *allocate(size_t request)
{
    unsigned log2_size = log2_size_for(request);

    if (log2_size >= LOG2_LIMIT || (!lists[log2_size].head && !add_chunk(log2_size)))
        return NULL;

    node_t *block = lists[log2_size].head;

    MM_EXPLAIN("took the head of the %zu-byte list", capacity_of(block));
    list_remove(&lists[log2_size], block);
    flip_in_use(block);
    return block;
}

static void release(void *payload)
{
    MM_EXPLAIN("put on the %zu-byte list", capacity_of(payload));
    flip_in_use(payload);
    list_insert(&lists[chunk_of(payload)->log2_size], payload);
}

static bool resize_in_place(void *payload, size_t request)
{
    return request <= capacity_of(payload);
}

int mm_init(void)
{
    lists = heap_start(LOG2_LIMIT * sizeof *lists, 0);
    base = heap_end();
    return lists ? 0 : -1;
}

static chunk_t *chunk_after(chunk_t *chunk)
{
    char *next = chunk ? (char *)chunk + chunk_size(chunk->log2_size) : base;

    return next < heap_end() ? (void *)next : NULL;
}

void mm_explain_heap(void)
{
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        list_explain(&lists[i], (size_t)1 << i);
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (chunk_t *chunk = NULL; (chunk = chunk_after(chunk));) {
        for (size_t i = 0; i < blocks_in_chunk(chunk->log2_size); i++) {
            char *block = block_in(chunk, i);

            visit(block, capacity_of(block), is_in_use(block) ? block : NULL, capacity_of(block));
        }
    }
}

static list_t *list_for(node_t *node)
{
    chunk_t *chunk = (char *)node >= base ? chunk_of(node) : NULL;
    bool is_block = chunk && chunk->log2_size < LOG2_LIMIT &&
                    index_of(node) < blocks_in_chunk(chunk->log2_size) &&
                    block_in(chunk, index_of(node)) == (char *)node;

    return is_block && !is_in_use(node) ? &lists[chunk->log2_size] : NULL;
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    for (chunk_t *chunk = NULL; (chunk = chunk_after(chunk));) {
        if (!holds(chunk->log2_size >= SMALLEST_LOG2 && chunk->log2_size < LOG2_LIMIT &&
                       heap_contains(chunk, chunk_size(chunk->log2_size)),
                   "a chunk has a class, and ends inside the heap", chunk))
            return false;
        for (size_t i = 0; i < blocks_in_chunk(chunk->log2_size); i++)
            free_count += !is_in_use(block_in(chunk, i));
    }
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        if (!list_check(&lists[i], list_for, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", lists);
}

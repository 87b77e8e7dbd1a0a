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

enum { SMALLEST_LOG2 = 4 + (ALIGNMENT > 16) + (ALIGNMENT > 32), LOG2_LIMIT = 31 };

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

/* Every chunk starts a multiple of this from the first. */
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

/* Which block of its chunk this is. */
static size_t index_of(void *block)
{
    return (size_t)((char *)block - block_in(chunk_of(block), 0)) >> chunk_of(block)->log2_size;
}

static bool is_in_use(void *block)
{
    size_t index = index_of(block);

    return (chunk_of(block)->in_use[index / CHAR_BIT] >> (index % CHAR_BIT)) & 1;
}

static void flip_in_use(void *block)
{
    chunk_of(block)->in_use[index_of(block) / CHAR_BIT] ^=
        (uint8_t)(1U << (index_of(block) % CHAR_BIT));
}

/* A payload is at the start of its block, unless mm_memalign moved it up. */
static char *block_around(void *payload)
{
    return block_in(chunk_of(payload), index_of(payload));
}

static size_t capacity_of(void *payload)
{
    return ((size_t)1 << chunk_of(payload)->log2_size) -
           (size_t)((char *)payload - block_around(payload));
}

/* The class of a request: the smallest power of two that holds it and can be a block. */
static unsigned log2_size_for(size_t request)
{
    return floor_log2(larger(request, 1 << SMALLEST_LOG2) - 1) + 1;
}

/* Grows the heap by a chunk of this class, and lists all of its blocks. */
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
    for (size_t i = 0; i < count; i++) {
        size_t index = POLICY_ORDER == ORDER_FIFO ? i : count - 1 - i;

        list_insert(&lists[log2_size], (void *)block_in(chunk, index), capacity_of);
    }
    return true;
}

/* ---- Allocating and freeing ---- */

int mm_init(void)
{
    lists = heap_start(LOG2_LIMIT * sizeof *lists, 0);
    base = heap_end();
    if (!lists)
        return -1;
    return 0;
}

static void *allocate(size_t request)
{
    unsigned log2_size = log2_size_for(request);

    if (log2_size >= LOG2_LIMIT) {
        errno = ENOMEM;
        return NULL;
    }
    if (!lists[log2_size].head && !add_chunk(log2_size))
        return NULL;

    node_t *block = lists[log2_size].head;

    MM_EXPLAIN("took the head of the %zu-byte list", capacity_of(block));
    list_remove(&lists[log2_size], block);
    flip_in_use(block);
    return block;
}

void *mm_malloc(size_t size)
{
    if (!request_is_possible(size))
        return NULL;
    return allocate(size);
}

/* A payload must stay in the first stride of its chunk, so the alignment has that limit. */
void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= ALIGNMENT || !request_is_possible(size))
        return mm_malloc(size);

    char *block = alignment <= chunk_room() ? mm_malloc(size + alignment) : NULL;

    return block ? block + -(uintptr_t)block % alignment : NULL;
}

static void release(void *payload)
{
    payload = block_around(payload);
    MM_EXPLAIN("put on the %zu-byte list", capacity_of(payload));
    flip_in_use(payload);
    list_insert(&lists[chunk_of(payload)->log2_size], payload, capacity_of);
}

void mm_free(void *payload)
{
    if (payload)
        release(payload);
}

static bool resize_in_place(void *payload, size_t request)
{
    return request <= capacity_of(payload);
}

void *mm_realloc(void *payload, size_t size)
{
    return reallocate(payload, size, resize_in_place, capacity_of, release);
}

/* ---- Checking and explaining ---- */

/* Given NULL, the first chunk. After the last, NULL. */
static chunk_t *chunk_after(chunk_t *chunk)
{
    char *next = chunk ? (char *)chunk + chunk_size(chunk->log2_size) : base;

    return next < heap_end() ? (void *)next : NULL;
}

void mm_explain_heap(void)
{
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        list_explain(&lists[i], (size_t)1 << i, capacity_of);
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (chunk_t *chunk = chunk_after(NULL); chunk; chunk = chunk_after(chunk)) {
        for (size_t i = 0; i < blocks_in_chunk(chunk->log2_size); i++) {
            char *block = block_in(chunk, i);

            visit(block, capacity_of(block), is_in_use(block) ? block : NULL, capacity_of(block));
        }
    }
}

/* The list that this node belongs in, or NULL if it is not a free block. */
static list_t *list_for(node_t *node)
{
    if ((char *)node < base)
        return NULL;

    chunk_t *chunk = chunk_of(node);

    if (chunk->log2_size >= LOG2_LIMIT || index_of(node) >= blocks_in_chunk(chunk->log2_size))
        return NULL;
    if (block_in(chunk, index_of(node)) != (char *)node || is_in_use(node))
        return NULL;
    return &lists[chunk->log2_size];
}

bool mm_checkheap(int line)
{
    size_t free_count = 0, listed = 0;

    (void)line;
    for (chunk_t *chunk = chunk_after(NULL); chunk; chunk = chunk_after(chunk)) {
        bool has_a_class = chunk->log2_size >= SMALLEST_LOG2 && chunk->log2_size < LOG2_LIMIT;

        if (!holds(has_a_class && heap_contains(chunk, chunk_size(chunk->log2_size)),
                   "a chunk has a class, and ends inside the heap", chunk))
            return false;
        for (size_t i = 0; i < blocks_in_chunk(chunk->log2_size); i++)
            free_count += !is_in_use(block_in(chunk, i));
    }
    for (size_t i = 0; i < LOG2_LIMIT; i++)
        if (!list_check(&lists[i], list_for, capacity_of, &listed))
            return false;
    return holds(listed == free_count, "every free block is listed", lists);
}

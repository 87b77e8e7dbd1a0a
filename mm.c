/*
 * mm.c - a worked example: segregated fits with boundary tags.
 *
 * The heap is a table of free lists, then blocks side by side, then an end marker:
 *
 *     | lists | block | block | ... | block | end |
 *
 * A block starts with a 4-byte tag: its size, and two flags in the bits that alignment leaves zero.
 * A free block repeats its size in a footer, so that the block above can find it and merge with it.
 * A block in use needs no footer, because the block above has a flag that says not to look.
 *
 *     in use:  | tag | payload ...                  |
 *     free:    | tag | next | prev | ...   | footer |
 *                    ^ aligned
 *
 * Each free block is on the list for its size class, and a bitmap shows which lists have any. Small
 * classes hold one size each; larger ones hold a quarter of a power of two.
 *
 * Invariants, which mm_checkheap tests:
 *   1. The blocks tile the heap. Every size is a multiple of ALIGNMENT, and at least MIN_BLOCK.
 *   2. A free block's footer equals its size, and only the block above it has BELOW_IS_FREE.
 *   3. No two free blocks are adjacent.
 *   4. The lists hold exactly the free blocks, each in its own class, linked both ways.
 *   5. A class's bit is set exactly when its list is not empty.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "memlib.h"
#include "mm.h"

typedef uint32_t tag_t;

enum { IN_USE = 1, BELOW_IS_FREE = 2, FLAGS = IN_USE | BELOW_IS_FREE };

typedef struct {
    tag_t tag; /* the payload comes next */
} block_t;

/* What a free block keeps where its payload was. */
typedef struct {
    block_t *next, *prev;
} links_t;

enum {
    MIN_BLOCK = (2 * sizeof(tag_t) + sizeof(links_t) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT,
    HEAP_LIMIT = INT32_MAX, /* so a size fits in a tag, and the sum of two cannot overflow */
    CLASSES = 64,
    EXACT_BELOW = 256 /* smaller sizes have a class each */
};

/* Blocks to look at in one list. Try `./mdriver compare --mm mm.c --define SEARCH_LIMIT=1,16`. */
#define SEARCH_LIMIT 16

_Static_assert(ALIGNMENT > FLAGS, "the flags fit below the size");

static block_t **lists;       /* the first block of each class */
static uint64_t lists_in_use; /* bit c is set if lists[c] is not empty */
static block_t *lowest_block;

/* ---- Blocks ---- */

static size_t round_up(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t block_size(const block_t *block)
{
    return block->tag & ~(tag_t)FLAGS;
}

static bool is_free(const block_t *block)
{
    return !(block->tag & IN_USE);
}

static bool below_is_free(const block_t *block)
{
    return block->tag & BELOW_IS_FREE;
}

static void *payload_of(block_t *block)
{
    return block + 1;
}

static block_t *block_of(void *payload)
{
    return (block_t *)payload - 1;
}

static size_t capacity_of(const block_t *block)
{
    return block_size(block) - sizeof(tag_t);
}

static size_t block_size_for(size_t request)
{
    size_t size = round_up(request + sizeof(tag_t));

    return size < MIN_BLOCK ? MIN_BLOCK : size;
}

static block_t *block_above(block_t *block)
{
    return (void *)((char *)block + block_size(block));
}

static tag_t *footer_below(block_t *block)
{
    return (tag_t *)block - 1;
}

/* Only if the block below is free, since otherwise it has no footer. */
static block_t *block_below(block_t *block)
{
    return (void *)((char *)block - *footer_below(block));
}

/* A tag of size 0, marked in use, so that the highest block has a neighbour like any other. */
static block_t *end_marker(void)
{
    return block_of((char *)mem_heap_hi() + 1);
}

static void mark_in_use(block_t *block, size_t size)
{
    block->tag = (tag_t)size | IN_USE | (block->tag & BELOW_IS_FREE);
    block_above(block)->tag &= ~(tag_t)BELOW_IS_FREE;
}

/* By invariant 3, the block below a free one is in use, so both flags are clear. */
static void mark_free(block_t *block, size_t size)
{
    block->tag = (tag_t)size;
    *footer_below(block_above(block)) = (tag_t)size;
    block_above(block)->tag |= BELOW_IS_FREE;
}

/* ---- Free lists ---- */

static links_t *links_of(block_t *block)
{
    return payload_of(block);
}

/* Sizes 24, 32 ... 248 are classes 3, 4 ... 31. Then 256-319 is 32, 320-383 is 33, and so on. */
static unsigned class_of(size_t size)
{
    if (size < EXACT_BELOW)
        return (unsigned)size / 8;

    unsigned doublings = 31 - (unsigned)__builtin_clz((unsigned)size / EXACT_BELOW);
    unsigned quarter = (unsigned)(size >> doublings) / (EXACT_BELOW / 4) % 4;
    unsigned size_class = EXACT_BELOW / 8 + 4 * doublings + quarter;

    return size_class < CLASSES ? size_class : CLASSES - 1;
}

static void list_add(block_t *block)
{
    unsigned size_class = class_of(block_size(block));

    *links_of(block) = (links_t){.next = lists[size_class]};
    if (lists[size_class])
        links_of(lists[size_class])->prev = block;
    lists[size_class] = block;
    lists_in_use |= UINT64_C(1) << size_class;
}

static void list_remove(block_t *block)
{
    links_t links = *links_of(block);

    if (links.next)
        links_of(links.next)->prev = links.prev;
    if (links.prev) {
        links_of(links.prev)->next = links.next;
        return;
    }

    unsigned size_class = class_of(block_size(block));

    lists[size_class] = links.next;
    if (!links.next)
        lists_in_use &= ~(UINT64_C(1) << size_class);
}

/* The tightest fit near the front of one list. The last list has every size, so it is read whole.
 */
static block_t *best_in_list(unsigned size_class, size_t size)
{
    block_t *best = NULL, *block = lists[size_class];

    for (unsigned seen = 0; block && (seen < SEARCH_LIMIT || size_class == CLASSES - 1); seen++) {
        if (block_size(block) >= size && (!best || block_size(block) < block_size(best)))
            best = block;
        if (best && (block_size(best) == size || block_size(best) < EXACT_BELOW))
            break; /* nothing in this list can be tighter */
        block = links_of(block)->next;
    }
    return best;
}

/* The request's own class may hold only smaller blocks. In any higher class, every block fits. */
static block_t *find_fit(size_t size)
{
    for (uint64_t classes = lists_in_use & UINT64_MAX << class_of(size); classes;
         classes &= classes - 1) {
        block_t *block = best_in_list((unsigned)__builtin_ctzll(classes), size);

        if (block)
            return block;
    }
    return NULL;
}

/* ---- Splitting, merging and growing ---- */

/* Frees a block that is in use, merged with whichever of its neighbours are free. */
static void release(block_t *block)
{
    block_t *above = block_above(block);
    size_t size = block_size(block);

    if (is_free(above)) {
        list_remove(above);
        size += block_size(above);
    }
    if (below_is_free(block)) {
        block = block_below(block);
        list_remove(block);
        size += block_size(block);
    }
    mark_free(block, size);
    list_add(block);
}

/* Cuts a block in use down to `size`, and frees the rest if it is enough for a block. */
static void trim(block_t *block, size_t size)
{
    size_t spare = block_size(block) - size;

    if (spare < MIN_BLOCK)
        return;
    block->tag -= (tag_t)spare;
    block_above(block)->tag = (tag_t)spare | IN_USE;
    release(block_above(block));
}

/*
 * Moves the end marker up, by exactly what is needed, since unused heap counts as waste. The caller
 * must stretch a block over the new bytes.
 */
static bool grow_heap(size_t bytes)
{
    if (bytes > HEAP_LIMIT - mem_heapsize() || mem_sbrk((intptr_t)bytes) == (void *)-1)
        return false;
    end_marker()->tag = IN_USE;
    return true;
}

/* Returns a block in use of at least `size` bytes from the top of the heap, or NULL. */
static block_t *take_from_top(size_t size)
{
    block_t *block = end_marker(); /* whose tag becomes the new block's, unless one below is free */

    if (below_is_free(block))
        block = block_below(block);
    if (block_size(block) < size && !grow_heap(size - block_size(block)))
        return NULL;
    if (is_free(block))
        list_remove(block);
    mark_in_use(block, block_size(block) < size ? size : block_size(block));
    return block;
}

/* Stretches a block in use over a free one above it and, at the top, over new memory. */
static bool stretch(block_t *block, size_t size)
{
    block_t *above = block_above(block);
    block_t *barrier = is_free(above) ? block_above(above) : above;
    size_t reach = (size_t)((char *)barrier - (char *)block);

    if (reach < size && (barrier != end_marker() || !grow_heap(size - reach)))
        return false;
    if (is_free(above))
        list_remove(above);
    mark_in_use(block, reach < size ? size : reach);
    return true;
}

/* ---- The interface ---- */

int mm_init(void)
{
    /* The heap starts aligned. Pad the table so that the byte after the first tag is too. */
    size_t table_size = CLASSES * sizeof(block_t *);

    lists = mem_heap_lo();
    lists_in_use = 0;
    if (!grow_heap(round_up(table_size + sizeof(tag_t))))
        return -1;
    memset(lists, 0, table_size);
    lowest_block = end_marker();
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0)
        return NULL;
    if (size > HEAP_LIMIT) {
        errno = ENOMEM; /* as mem_sbrk sets it */
        return NULL;
    }

    size_t needed = block_size_for(size);
    block_t *block = find_fit(needed);

    if (block) {
        list_remove(block);
        mark_in_use(block, block_size(block));
    } else if (!(block = take_from_top(needed))) {
        return NULL;
    }
    trim(block, needed);
    return payload_of(block);
}

void mm_free(void *payload)
{
    if (payload)
        release(block_of(payload));
}

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size == 0) {
        mm_free(payload);
        return NULL;
    }
    if (size > HEAP_LIMIT)
        return NULL;

    block_t *block = block_of(payload);
    size_t needed = block_size_for(size);

    if (needed <= block_size(block) || stretch(block, needed)) {
        trim(block, needed);
        return payload;
    }

    void *moved = mm_malloc(size);

    if (moved) { /* if not, the old block must stay as it is */
        memcpy(moved, payload, capacity_of(block));
        release(block);
    }
    return moved;
}

void *mm_calloc(size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size)
        return NULL;

    void *payload = mm_malloc(count * size);

    return payload ? memset(payload, 0, count * size) : NULL;
}

/* Takes a block with room to spare, and frees what comes before an aligned payload and after it. */
void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= ALIGNMENT || size == 0 || size > HEAP_LIMIT)
        return mm_malloc(size);

    char *payload = mm_malloc(block_size_for(size) + MIN_BLOCK + alignment);

    if (!payload)
        return NULL;

    size_t skipped = MIN_BLOCK + -((uintptr_t)payload + MIN_BLOCK) % alignment;
    block_t *front = block_of(payload), *block = block_of(payload + skipped);

    block->tag = (tag_t)(block_size(front) - skipped) | IN_USE;
    front->tag -= (tag_t)block_size(block);
    release(front);
    trim(block, block_size_for(size));
    return payload_of(block);
}

/* Optional. It lets `./mdriver -V` and `./mdriver view` show where the heap went. */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (block_t *block = lowest_block; block != end_marker(); block = block_above(block))
        visit(block, block_size(block), is_free(block) ? NULL : payload_of(block),
              capacity_of(block));
}

/* ---- Checking. The numbers are those of the invariants at the top. ---- */

static bool holds(bool condition, const char *invariant, const void *where)
{
    if (!condition)
        fprintf(stderr, "mm_checkheap: at %p, it is not so that %s\n", where, invariant);
    return condition;
}

static bool is_in_heap(block_t *block)
{
    return block >= lowest_block && block < end_marker() &&
           (uintptr_t)payload_of(block) % ALIGNMENT == 0;
}

/* Each test makes the next one safe to try. */
static bool check_block(block_t *block)
{
    size_t size = block_size(block), room = (size_t)((char *)end_marker() - (char *)block);

    if (!holds(size >= MIN_BLOCK && size % ALIGNMENT == 0 && size <= room,
               "a size is aligned, and ends inside the heap (1)", block))
        return false;

    block_t *above = block_above(block);

    return holds(below_is_free(above) == is_free(block), "the flag above is right (2)", block) &&
           holds(!is_free(block) || *footer_below(above) == size, "the footer is right (2)",
                 block) &&
           holds(!is_free(block) || !is_free(above), "free neighbours are merged (3)", block);
}

/* A list with a cycle cannot trap this loop: some block on it would have the wrong `prev`. */
static bool check_list(unsigned size_class, size_t *listed)
{
    block_t *previous = NULL;

    for (block_t *block = lists[size_class]; block; block = links_of(block)->next) {
        if (!holds(is_in_heap(block), "links stay in the heap (4)", previous) ||
            !holds(is_free(block), "listed blocks are free (4)", block) ||
            !holds(class_of(block_size(block)) == size_class, "a block is in its class (4)",
                   block) ||
            !holds(links_of(block)->prev == previous, "a block links back (4)", block))
            return false;
        previous = block;
        ++*listed;
    }
    return holds((lists_in_use >> size_class & 1) == (lists[size_class] != NULL),
                 "the bitmap matches the lists (5)", &lists[size_class]);
}

/* Call it as mm_checkheap(__LINE__) while debugging, or let `./mdriver -D` call it. */
bool mm_checkheap(int line)
{
    size_t free_blocks = 0, listed = 0;
    block_t *end = end_marker();
    bool sound = holds(!is_free(end) && block_size(end) == 0, "the end is marked (1)", end) &&
                 holds(!below_is_free(lowest_block), "the lowest block has none below (2)", lists);

    for (block_t *block = lowest_block; sound && block != end;) {
        sound = check_block(block);
        free_blocks += is_free(block);
        block = sound ? block_above(block) : end;
    }
    for (unsigned size_class = 0; sound && size_class < CLASSES; size_class++)
        sound = check_list(size_class, &listed);
    sound = sound && holds(listed == free_blocks, "every free block is listed (4)", lists);
    if (!sound)
        fprintf(stderr, "mm_checkheap(%d) failed\n", line);
    return sound;
}

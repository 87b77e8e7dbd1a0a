/*
 * Struct headers that point back, and one circular free list kept in order of size.
 *
 * Each header holds the payload's size, a flag, and a pointer to the block just below it in
 * memory, so both neighbours are found without a footer. Free blocks are merged at once and kept
 * on a ring with a sentinel, smallest first, which makes the first fit the best fit. Realloc
 * shrinks a block in place, and moves it to grow.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#define ALIGNMENT 16
#define MAX_REQUEST ((size_t)1 << 30)

typedef struct header {
    _Alignas(ALIGNMENT) struct header *below;
    size_t size : sizeof(size_t) * 8 - 1; /* of the payload */
    size_t used : 1;
} header_t;

/* Lies in the payload of a free block. */
typedef struct node {
    struct node *next;
    struct node *prev;
} node_t;

static node_t ring;
static header_t *top; /* the highest block, or NULL */

static size_t round_up(size_t size)
{
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static header_t *header_of(void *payload)
{
    return (header_t *)payload - 1;
}

static header_t *above(header_t *block)
{
    return block == top ? NULL : (header_t *)((char *)(block + 1) + block->size);
}

static bool is_free(const header_t *block)
{
    return block != NULL && !block->used;
}

/* Returns the first node with at least this size, or the sentinel. */
static node_t *first_at_least(size_t size)
{
    node_t *node = ring.next;
    while (node != &ring && header_of(node)->size < size)
        node = node->next;
    return node;
}

static void ring_insert(header_t *block)
{
    node_t *node = (node_t *)(block + 1);
    node->next = first_at_least(block->size);
    node->prev = node->next->prev;
    node->prev->next = node;
    node->next->prev = node;
}

static void ring_remove(header_t *block)
{
    node_t *node = (node_t *)(block + 1);
    node->prev->next = node->next;
    node->next->prev = node->prev;
}

/* Makes a block swallow the one above it. */
static void absorb(header_t *block)
{
    header_t *victim = above(block);
    header_t *beyond = above(victim);
    block->size += sizeof(header_t) + victim->size;
    if (beyond != NULL)
        beyond->below = block;
    else
        top = block;
}

static void release(header_t *block)
{
    block->used = false;
    if (is_free(above(block))) {
        ring_remove(above(block));
        absorb(block);
    }
    if (is_free(block->below)) {
        block = block->below;
        ring_remove(block);
        absorb(block);
    }
    ring_insert(block);
}

/* Cuts a used block down to this size, if what is left over would make a block. */
static void trim(header_t *block, size_t size)
{
    if (block->size < size + sizeof(header_t) + ALIGNMENT)
        return;
    header_t *beyond = above(block);
    header_t *rest = (header_t *)((char *)(block + 1) + size);
    *rest = (header_t){.below = block, .size = block->size - size - sizeof(header_t)};
    block->size = size;
    if (beyond != NULL)
        beyond->below = rest;
    else
        top = rest;
    release(rest);
}

/* Returns a new top block of this size, off the ring. A free top block is stretched. */
static header_t *grow_heap(size_t size)
{
    size_t more = is_free(top) ? size - top->size : size + sizeof(header_t);
    header_t *fresh = mem_sbrk((intptr_t)more);
    if (fresh == (void *)-1)
        return NULL;
    if (is_free(top)) {
        ring_remove(top);
    } else {
        *fresh = (header_t){.below = top};
        top = fresh;
    }
    top->size = size;
    return top;
}

int mm_init(void)
{
    ring.next = &ring;
    ring.prev = &ring;
    top = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0 || size > MAX_REQUEST)
        return NULL;
    size = round_up(size);
    node_t *fit = first_at_least(size);
    header_t *block = fit != &ring ? header_of(fit) : grow_heap(size);
    if (block == NULL)
        return NULL;
    if (fit != &ring)
        ring_remove(block);
    block->used = true;
    trim(block, size);
    return block + 1;
}

void mm_free(void *payload)
{
    if (payload != NULL)
        release(header_of(payload));
}

void *mm_realloc(void *payload, size_t size)
{
    if (payload == NULL)
        return mm_malloc(size);
    if (size == 0) {
        mm_free(payload);
        return NULL;
    }
    header_t *block = header_of(payload);
    if (size <= block->size) {
        trim(block, round_up(size));
        return payload;
    }
    void *moved = mm_malloc(size);
    if (moved == NULL)
        return NULL;
    memcpy(moved, payload, block->size);
    mm_free(payload);
    return moved;
}

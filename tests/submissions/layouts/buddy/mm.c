/*
 * A binary buddy allocator.
 *
 * Every block is 2^order bytes long and lies at a multiple of its size from the start of the
 * arena, so its buddy is found by flipping one bit of its offset. There is one doubly linked free
 * list for each order. The arena grows only as far as it must: a buddy past its end does not exist.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#define HEADER_SIZE 16
#define MIN_ORDER 5
#define MAX_ORDER 30

typedef struct block {
    unsigned order;
    bool is_free;
    struct block *next; /* the links mean something only while the block is free */
    struct block *prev;
} block_t;

static block_t *free_lists[MAX_ORDER + 1];
static char *arena;
static size_t arena_size;

static size_t bytes_of(unsigned order)
{
    return (size_t)1 << order;
}

static block_t *block_of(void *payload)
{
    return (block_t *)((char *)payload - HEADER_SIZE);
}

static unsigned order_for(size_t size)
{
    unsigned order = MIN_ORDER;
    while (bytes_of(order) < size + HEADER_SIZE)
        order++;
    return order;
}

static void push(block_t *block, unsigned order)
{
    block->order = order;
    block->is_free = true;
    block->prev = NULL;
    block->next = free_lists[order];
    if (block->next != NULL)
        block->next->prev = block;
    free_lists[order] = block;
}

static void detach(block_t *block)
{
    if (block->prev != NULL)
        block->prev->next = block->next;
    else
        free_lists[block->order] = block->next;
    if (block->next != NULL)
        block->next->prev = block->prev;
    block->is_free = false;
}

/* Merges a block with its buddy for as long as that is free and whole, then lists it. */
static void release(block_t *block, unsigned order)
{
    while (order < MAX_ORDER) {
        size_t offset = (size_t)((char *)block - arena) ^ bytes_of(order);
        if (offset >= arena_size)
            break;
        block_t *buddy = (block_t *)(arena + offset);
        if (!buddy->is_free || buddy->order != order)
            break;
        detach(buddy);
        if (buddy < block)
            block = buddy;
        order++;
    }
    push(block, order);
}

/* Adds one free block: the largest, up to this order, that may start at the arena's end. */
static bool grow(unsigned wanted)
{
    unsigned order = MIN_ORDER;
    while (order < wanted && (arena_size & bytes_of(order)) == 0)
        order++;
    block_t *block = mem_sbrk((intptr_t)bytes_of(order));
    if (block == (void *)-1)
        return false;
    arena_size += bytes_of(order);
    release(block, order);
    return true;
}

static block_t *find_block(unsigned order)
{
    for (; order <= MAX_ORDER; order++) {
        if (free_lists[order] != NULL)
            return free_lists[order];
    }
    return NULL;
}

/* Halves a block until it has this order, and frees the upper halves. */
static void split(block_t *block, unsigned order)
{
    while (block->order > order) {
        block->order--;
        push((block_t *)((char *)block + bytes_of(block->order)), block->order);
    }
}

int mm_init(void)
{
    memset(free_lists, 0, sizeof free_lists);
    arena = mem_sbrk(0);
    arena_size = 0;
    return arena == (void *)-1 ? -1 : 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0 || size > bytes_of(MAX_ORDER) - HEADER_SIZE)
        return NULL;
    unsigned order = order_for(size);
    block_t *block;
    while ((block = find_block(order)) == NULL) {
        if (!grow(order))
            return NULL;
    }
    detach(block);
    split(block, order);
    return (char *)block + HEADER_SIZE;
}

void mm_free(void *payload)
{
    if (payload == NULL)
        return;
    block_t *block = block_of(payload);
    release(block, block->order);
}

void *mm_realloc(void *payload, size_t size)
{
    if (payload == NULL)
        return mm_malloc(size);
    if (size == 0) {
        mm_free(payload);
        return NULL;
    }
    block_t *block = block_of(payload);
    size_t capacity = bytes_of(block->order) - HEADER_SIZE;
    if (size <= capacity) {
        split(block, order_for(size));
        return payload;
    }
    void *moved = mm_malloc(size);
    if (moved == NULL)
        return NULL;
    memcpy(moved, payload, capacity);
    mm_free(payload);
    return moved;
}

/*
 * A valid allocator with much to gain, to try `mdriver profile` on. Each size class has a list of
 * free blocks. New blocks are cut from the last chunk that mem_sbrk gave, and never split or
 * merged.
 */
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#define CHUNK (1 << 20) /* the least that the heap grows by */
#define STEP 1          /* each class is larger than the last by 1 / STEP */

enum { CLASSES = 100, HEADER = 16 };

typedef struct block {
    uint32_t size, index;
    struct block *next; /* while it is free */
} block_t;

static block_t *lists[CLASSES];
static char *uncut; /* from here to the end of the heap */

int mm_init(void)
{
    memset(lists, 0, sizeof lists);
    uncut = mem_sbrk(0);
    return 0;
}

static block_t *cut_block(size_t size)
{
    block_t *block = (void *)uncut;
    size_t room = (size_t)((char *)mem_heap_hi() + 1 - uncut);

    if (room < size && mem_sbrk((intptr_t)(size > CHUNK ? size : CHUNK)) == (void *)-1)
        return NULL;
    uncut += size;
    return block;
}

void *mm_malloc(size_t size)
{
    uint32_t rounded = 32, index = 0;

    if (size > 1 << 30)
        return NULL;
    for (; rounded < size + HEADER; index++)
        rounded += (rounded / STEP + 15) / 16 * 16;

    block_t *block = lists[index];

    if (block)
        lists[index] = block->next;
    else
        block = cut_block(rounded);
    if (!block)
        return NULL;
    *block = (block_t){rounded, index, NULL};
    return (char *)block + HEADER;
}

static block_t *block_of(void *payload)
{
    return (void *)((char *)payload - HEADER);
}

void mm_free(void *payload)
{
    block_t *block = block_of(payload);
    block_t **link = &lists[block->index];

    while (*link)
        link = &(*link)->next;
    block->next = *link;
    *link = block;
}

void *mm_realloc(void *payload, size_t size)
{
    size_t room = block_of(payload)->size - HEADER;

    if (size <= room)
        return payload;

    void *moved = mm_malloc(size);

    if (moved) {
        memcpy(moved, payload, room);
        mm_free(payload);
    }
    return moved;
}

/* One list of free blocks, first fit, no merging. It has a bug, which docs/students.md finds. */
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct block {
    size_t size; /* of the payload, which comes next */
    struct block *next;
} block_t;

static block_t *free_list;

int mm_init(void)
{
    free_list = NULL;
    return 0;
}

static void split(block_t *block, size_t size)
{
    block_t *rest = (void *)((char *)(block + 1) + size);

    if (block->size < size + 2 * sizeof *block)
        return;
    rest->size = block->size - size;
    block->size = size;
    mm_free(rest + 1);
}

void *mm_malloc(size_t size)
{
    block_t **link = &free_list, *block;

    size = (size + 15) / 16 * 16;
    while (*link && (*link)->size < size)
        link = &(*link)->next;
    if ((block = *link)) {
        *link = block->next;
        split(block, size);
    } else if ((block = mem_sbrk((intptr_t)(sizeof *block + size))) != (void *)-1) {
        block->size = size;
    } else {
        return NULL;
    }
    return block + 1;
}

void mm_free(void *payload)
{
    block_t *block = (block_t *)payload - 1;

    block->next = free_list;
    free_list = block;
}

void *mm_realloc(void *payload, size_t size)
{
    size_t old_size = ((block_t *)payload - 1)->size;
    void *moved = size <= old_size ? payload : mm_malloc(size);

    if (moved && moved != payload) {
        memcpy(moved, payload, old_size);
        mm_free(payload);
    }
    return moved;
}

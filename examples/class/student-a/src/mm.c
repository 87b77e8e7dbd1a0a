/* Rounds each request up to a power of two, and keeps a list of free blocks for each. */
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct block {
    _Alignas(16) int power;
    struct block *next;
} block_t;

static block_t *lists[32];

int mm_init(void)
{
    memset(lists, 0, sizeof lists);
    return 0;
}

void *mm_malloc(size_t size)
{
    int power = size <= 16 ? 4 : 32 - __builtin_clz(size - 1);
    block_t *block = lists[power];

    if (block)
        lists[power] = block->next;
    else if ((block = mem_sbrk(sizeof *block + (1 << power))) == (void *)-1)
        return NULL;
    block->power = power;
    return block + 1;
}

void mm_free(void *payload)
{
    block_t *block = (block_t *)payload - 1;

    block->next = lists[block->power];
    lists[block->power] = block;
}

void *mm_realloc(void *payload, size_t size)
{
    size_t room = 1 << ((block_t *)payload - 1)->power;
    void *moved = size <= room ? payload : mm_malloc(size);

    if (moved && moved != payload) {
        memcpy(moved, payload, room);
        mm_free(payload);
    }
    return moved;
}

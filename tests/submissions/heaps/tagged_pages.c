/* In the style of Utah's lab: each page is a row of blocks with headers, and none is ever merged.
 */
#include "memlib.h"
#include "mm.h"

typedef struct header {
    _Alignas(16) size_t size; /* of the whole block; 0 ends the page */
    struct header *next;      /* while it is free */
} header_t;

static header_t *free_list;

int mm_init(void)
{
    free_list = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t needed = sizeof(header_t) + (size + 15) / 16 * 16;
    header_t **link = &free_list;

    while (*link && (*link)->size < needed)
        link = &(*link)->next;
    if (!*link) {
        size_t bytes = (needed + sizeof(header_t) + 4095) / 4096 * 4096;

        if (!(*link = mem_map(bytes)))
            return NULL;
        (*link)->size = bytes - sizeof(header_t);
    }

    header_t *block = *link;

    *link = block->next;
    if (block->size > needed + sizeof(header_t)) {
        header_t *rest = (header_t *)((char *)block + needed);

        *rest = (header_t){block->size - needed, *link};
        *link = rest;
        block->size = needed;
    }
    return block + 1;
}

void mm_free(void *payload)
{
    header_t *block = (header_t *)payload - 1;

    block->next = free_list;
    free_list = block;
}

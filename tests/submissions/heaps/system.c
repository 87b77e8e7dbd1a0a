/*
 * malloc and free as a systems course asks for them: a first-fit list on sbrk, pages of their own
 * for large blocks, a lock, and a main to try it. There is no init function.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef NAME
#define NAME(function) function
#endif
#ifndef LARGE
#define LARGE 8192
#endif
#ifndef AFTER_UNMAP
#define AFTER_UNMAP
#endif

typedef struct block {
    size_t size; /* with this header; 1 is added if in use, and 2 if mapped */
    size_t unused[16 / sizeof(size_t) - 1];
} block_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *start, *end;

static size_t size_of(const block_t *block)
{
    return block->size & ~(size_t)7;
}

static size_t pages_for(size_t size)
{
    return (size + sizeof(block_t) + 4095) / 4096 * 4096;
}

static void place(block_t *block, size_t size)
{
    if (block->size - size >= 32) {
        ((block_t *)((char *)block + size))->size = block->size - size;
        block->size = size;
    }
    block->size |= 1;
}

static block_t *from_heap(size_t size)
{
    for (char *at = start; at < end; at += size_of((block_t *)at)) {
        block_t *block = (block_t *)at;

        while (!(block->size & 1) && at + block->size < end && !(((block_t *)(at + block->size))->size & 1))
            block->size += ((block_t *)(at + block->size))->size;
        if (!(block->size & 1) && block->size >= size) {
            place(block, size);
            return block;
        }
    }

    block_t *block = sbrk(size);

    if (block == (void *)-1)
        return NULL;
    if (!start)
        start = (char *)block;
    end = (char *)block + size;
    block->size = size | 1;
    return block;
}

static block_t *from_pages(size_t size)
{
    block_t *block = mmap(NULL, pages_for(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (block == MAP_FAILED)
        return NULL;
    block->size = pages_for(size) | 3;
    return block;
}

void *NAME(malloc)(size_t size)
{
    if (size == 0 || size > (size_t)-1 / 2)
        return NULL;
    pthread_mutex_lock(&lock);

    block_t *block = size >= LARGE ? from_pages(size) : from_heap((size + 31) / 16 * 16);

    pthread_mutex_unlock(&lock);
    return block ? block + 1 : NULL;
}

void NAME(free)(void *payload)
{
    block_t *block = (block_t *)payload - 1;

    if (!payload)
        return;
    if (!(block->size & 2)) {
        block->size &= ~(size_t)1;
        return;
    }
    munmap(block, size_of(block));
    AFTER_UNMAP;
}

void *NAME(realloc)(void *payload, size_t size)
{
    block_t *block = (block_t *)payload - 1;

    if (payload && block->size & 2 && size >= LARGE && size <= (size_t)-1 / 2) {
        block = mremap(block, size_of(block), pages_for(size), MREMAP_MAYMOVE);
        if (block == MAP_FAILED)
            return NULL;
        block->size = pages_for(size) | 3;
        return block + 1;
    }

    void *moved = NAME(malloc)(size);
    size_t room = payload ? size_of(block) - sizeof *block : 0;

    if (moved && payload)
        memcpy(moved, payload, room < size ? room : size);
    if (moved || size == 0)
        NAME(free)(payload);
    return moved;
}

void *NAME(calloc)(size_t count, size_t size)
{
    void *payload = size && count > (size_t)-1 / size ? NULL : NAME(malloc)(count * size);

    return payload ? memset(payload, 0, count * size) : NULL;
}

int main(int argc, char **argv)
{
    FILE *file = fopen(argv[argc - 1], "r");

    NAME(free)(NAME(malloc)(10));
    return file == NULL;
}

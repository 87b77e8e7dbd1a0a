/*
 * plain_malloc.c - malloc and free with no lab around them, as many systems courses ask for.
 *
 * A small block comes from sbrk, and when it is freed waits on one list for a request that fits.
 * A large one has pages of its own from mmap, which free gives back.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 4096, GRAIN = 16 };

typedef struct header {
    _Alignas(GRAIN) size_t room; /* for the payload, which follows */
    struct header *next;         /* while it is free */
} header_t;

static header_t *free_list;

static header_t *from_pages(size_t room)
{
    header_t *block = mmap(NULL, sizeof *block + room, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (block == MAP_FAILED)
        return NULL;
    block->room = room;
    return block;
}

static header_t *from_list_or_break(size_t room)
{
    for (header_t **link = &free_list; *link; link = &(*link)->next) {
        header_t *block = *link;

        if (block->room >= room) {
            *link = block->next;
            return block;
        }
    }

    header_t *block = sbrk((intptr_t)(sizeof *block + room));

    if (block == (void *)-1)
        return NULL;
    block->room = room;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
void *malloc(size_t size)
{
    if (size > PTRDIFF_MAX)
        return NULL;

    size_t room = (size + GRAIN - 1) / GRAIN * GRAIN;
    header_t *block = room >= LARGE ? from_pages(room) : from_list_or_break(room);

    return block ? block + 1 : NULL;
}

void free(void *payload)
{
    if (!payload)
        return;

    header_t *block = (header_t *)payload - 1;

    if (block->room >= LARGE) {
        munmap(block, sizeof *block + block->room);
        return;
    }
    block->next = free_list;
    free_list = block;
}

void *realloc(void *payload, size_t size)
{
    if (!payload)
        return malloc(size);

    size_t room = ((header_t *)payload - 1)->room;

    if (size <= room)
        return payload;

    void *moved = malloc(size);

    if (moved) {
        memcpy(moved, payload, room);
        free(payload);
    }
    return moved;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

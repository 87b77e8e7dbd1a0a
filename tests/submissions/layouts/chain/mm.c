/* Every block's header points to both its neighbours, and has the payload's size after that. */
#include <stddef.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct node {
    struct node *above, *below;
    size_t room;
    size_t is_free;
} node_t;

static node_t *bottom, *top;

static void split(node_t *node, size_t room)
{
    if (node->room < room + 2 * sizeof *node)
        return;

    node_t *rest = (node_t *)((char *)(node + 1) + room);

    rest->room = node->room - room - sizeof *rest;
    rest->is_free = 1;
    rest->above = node->above;
    rest->below = node;
    if (node->above)
        node->above->below = rest;
    else
        top = rest;
    node->above = rest;
    node->room = room;
}

static void absorb_above(node_t *node)
{
    node_t *gone = node->above;

    node->room += sizeof *gone + gone->room;
    node->above = gone->above;
    if (gone->above)
        gone->above->below = node;
    else
        top = node;
}

static node_t *append(size_t room)
{
    node_t *node = mem_sbrk(sizeof *node + room);

    if (node == (void *)-1)
        return NULL;
    node->room = room;
    node->above = NULL;
    node->below = top;
    if (top)
        top->above = node;
    else
        bottom = node;
    top = node;
    return node;
}

int mm_init(void)
{
    bottom = NULL;
    top = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t room = (size + 15) / 16 * 16;
    node_t *node = bottom;

    while (node && !(node->is_free && node->room >= room))
        node = node->above;
    if (node)
        split(node, room);
    else
        node = append(room);
    if (!node)
        return NULL;
    node->is_free = 0;
    return node + 1;
}

void mm_free(void *ptr)
{
    node_t *node = (node_t *)ptr - 1;

    node->is_free = 1;
    if (node->above && node->above->is_free)
        absorb_above(node);
    if (node->below && node->below->is_free)
        absorb_above(node->below);
}

void *mm_realloc(void *ptr, size_t size)
{
    size_t room = ((node_t *)ptr)[-1].room;

    if (size <= room)
        return ptr;

    void *moved = mm_malloc(size);

    if (!moved)
        return NULL;
    memcpy(moved, ptr, room);
    mm_free(ptr);
    return moved;
}

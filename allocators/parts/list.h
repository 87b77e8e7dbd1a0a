/*
 * ---- Free lists ----
 *
 * A list is a ring, linked through the payloads of its free blocks, so that both ends are at hand:
 *
 *     head -> [ a ] <-> [ b ] <-> [ c ] <-> back to a
 */
#pragma once

#include "heap.h"
#include "policy.h"

typedef struct node {
    struct node *next, *prev;
} node_t;

typedef struct {
    node_t *head; /* NULL if the list is empty */
} list_t;

/* A list knows nothing of blocks, so its user says how large the one that holds a node is. */
typedef size_t node_size_t(void *node);

/* NULL after the last. */
static inline node_t *list_after(const list_t *list, const node_t *node)
{
    return node->next == list->head ? NULL : node->next;
}

/* Whether the order policy puts a new node ahead of one that is in the list. */
static inline bool belongs_before(node_t *node, node_t *other, node_size_t *node_size)
{
    if (POLICY_ORDER == ORDER_ADDRESS)
        return node < other;
    if (POLICY_ORDER == ORDER_SIZE)
        return node_size(node) <= node_size(other);
    return POLICY_ORDER == ORDER_LIFO;
}

/* Puts the node where the order policy wants it: before its successor, or last if it has none. */
static inline void list_insert(list_t *list, node_t *node, node_size_t *node_size)
{
    node_t *successor = POLICY_ORDER == ORDER_FIFO ? NULL : list->head;

    if (!list->head) {
        node->prev = node;
        node->next = node;
        list->head = node;
        return;
    }
    while (successor && !belongs_before(node, successor, node_size))
        successor = list_after(list, successor);
    node->next = successor ? successor : list->head; /* in a ring, last is just before first */
    node->prev = node->next->prev;
    node->prev->next = node;
    node->next->prev = node;
    if (successor == list->head)
        list->head = node;
}

static inline void list_remove(list_t *list, node_t *node)
{
    if (list->head == node)
        list->head = list_after(list, node);
    node->prev->next = node->next;
    node->next->prev = node->prev;
}

/* For mm_explain_heap: each block's offset and size, head first, unless the list is empty. */
static inline void list_explain(const list_t *list, size_t least_size, node_size_t *node_size)
{
    if (!list->head)
        return;
    printf("free list, from %zu bytes:", least_size);
    for (node_t *node = list->head; node; node = list_after(list, node))
        printf(" 0x%zx (%zu)", (size_t)((char *)node - (char *)mem_heap_lo()), node_size(node));
    putchar('\n');
}

/* For checkers: whether a link is safe to follow. */
static inline bool is_node(const node_t *node)
{
    return heap_contains(node, sizeof *node) && (uintptr_t)node % ALIGNMENT == 0;
}

/*
 * Checks the links and the order, and that `list_for` would put each node in this list. That
 * function returns NULL for a block that is not free. Adds the list's length to `count`.
 */
static inline bool list_check(list_t *list, list_t *(*list_for)(node_t *), node_size_t *node_size,
                              size_t *count)
{
    bool sorted = POLICY_ORDER == ORDER_ADDRESS || POLICY_ORDER == ORDER_SIZE;

    if (list->head && !holds(is_node(list->head), "a list starts in the heap", list))
        return false;
    for (node_t *node = list->head; node; node = list_after(list, node)) {
        if (!holds(is_node(node->next), "links stay in the heap", node))
            return false;
        if (!holds(node->next->prev == node, "the next block links back", node))
            return false;
        if (!holds(list_for(node) != NULL, "listed blocks are free", node))
            return false;
        if (!holds(list_for(node) == list, "a block is in the list for its size", node))
            return false;
        if (sorted && node->next != list->head) {
            if (!holds(belongs_before(node, node->next, node_size), "a list is in order", node))
                return false;
        }
        *count += 1;
    }
    return true;
}

/* ---- A bin: a free list of tagged blocks that is searched for a fit ---- */
#pragma once

#include "fit.h"
#include "list.h"

typedef struct {
    list_t list;
    node_t *rover; /* where next fit resumes: just after the block that it last took, or NULL */
} bin_t;

static void bin_add(bin_t *bin, block_t *block)
{
    list_insert(&bin->list, block_payload(block), size_around);
}

static void bin_remove(bin_t *bin, block_t *block)
{
    if (POLICY_FIT == FIT_NEXT && bin->rover == block_payload(block))
        bin->rover = list_after(&bin->list, bin->rover);
    list_remove(&bin->list, block_payload(block));
}

/* Goes at most once round the ring. Returns the fit policy's choice, still in the bin, or NULL. */
static block_t *bin_search(bin_t *bin, size_t size)
{
    node_t *start = POLICY_FIT == FIT_NEXT && bin->rover ? bin->rover : bin->list.head;
    node_t *node = start;
    block_t *choice = NULL;

    while (node && !consider(block_of(node), size, &choice)) {
        if (POLICY_FIT == FIT_BEST && POLICY_ORDER == ORDER_SIZE && choice)
            break; /* the rest are no smaller */
        node = node->next == start ? NULL : node->next;
    }
    if (POLICY_FIT == FIT_NEXT && choice)
        bin->rover = block_payload(choice);
    return choice;
}

/* As list_check, and checks the rover too. */
static bool bin_check(bin_t *bin, list_t *(*list_for)(node_t *), size_t *count)
{
    if (!list_check(&bin->list, list_for, size_around, count))
        return false;
    if (!bin->rover)
        return true;
    return holds(is_node(bin->rover) && list_for(bin->rover) == &bin->list,
                 "the rover is in its list", bin);
}

/* Follows the links between free blocks, so that the page can draw them as arrows. */
#ifndef VIEW_LISTS_H
#define VIEW_LISTS_H

#include "profile/history.h"

/* Once `ops` are done, a word of a free block or a list's head has come to name another block. */
typedef struct {
    uint32_t ops;
    uint32_t hole;   /* its number in the history, from 1; or 0 for a head */
    uint32_t word;   /* which of the block's links, or which head */
    uint64_t target; /* a payload's offset in the heap, or 0 for none */
} relink_t;

typedef struct {
    format_t format; /* as inferred; it gives the tags of a free block */
    bool are_linked;
    size_t ops; /* the links are known until this many are done */
    relink_t *changes;
    size_t count;
} lists_t;

/* Leaves the lists empty if no links can be inferred. */
bool lists_follow(lists_t *lists, const result_t *result, const history_t *history,
                  window_t window);

#endif

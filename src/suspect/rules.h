/*
 * The rules that an inferred layout implies, checked on a heap that should be in order. An
 * allocator may break one and still work, so a breach is evidence and never a verdict.
 */
#ifndef SUSPECT_RULES_H
#define SUSPECT_RULES_H

#include "layout/links.h"

typedef enum {
    BREACH_UNMERGED,    /* the block above, at `other`, is free too */
    BREACH_UNCOVERED,   /* no block covers what mem_sbrk gave */
    BREACH_NO_TILING,   /* the walk misses the live block at `other` */
    BREACH_TOO_SMALL,   /* for its payload */
    BREACH_NO_HEADER,   /* where the block's size leads */
    BREACH_TOO_LONG,    /* for the heap */
    BREACH_MARKED_FREE, /* though it is live */
    BREACH_FOOTER,
    BREACH_BELOW_FLAG, /* in the block at `other`, which is above */
    BREACH_LISTED,     /* the link or head at `other` leads to a block in use */
    BREACH_MIDDLE,     /* ... or into the middle of one, at `other` */
    BREACH_WILD_LINK,  /* ... or to no block at all */
    BREACH_BACK_LINK,  /* of the block at `other`, to which this one leads */
    BREACH_SELF_LINK,
    BREACH_TWO_LISTS, /* two heads lead to it */
    BREACH_LOST       /* a free block that no head leads to */
} breach_kind_t;

enum { MOST_WORDS = 4 };

typedef struct {
    uint64_t address;
    const char *role; /* such as "header"; NULL after the last */
} word_t;

typedef struct {
    breach_kind_t kind;
    uint64_t block, other;    /* payload addresses */
    word_t words[MOST_WORDS]; /* those involved. The first is the one that is wrong. */
} breach_t;

typedef struct {
    format_t format;
    links_t links;
    void (*report)(void *context, const breach_t *breach);
    void *context;

    blocks_t blocks;           /* as of the last walk */
    unsigned char *root_kinds; /* private */
} inspector_t;

/* Reports each breach. Returns the number of blocks that it looked at. */
size_t inspect_heap(inspector_t *inspector, const playback_t *playback);

#endif

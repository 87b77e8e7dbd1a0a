/* What only the files of this folder share. */
#ifndef TOOLS_PRIVATE_H
#define TOOLS_PRIVATE_H

#include "tools/tools.h"

/* ---- growth.c ---- */

/* Starts with {.align = ...}, and takes in each history. */
void shape_learn(block_shape_t *shape, const history_t *history);

/* The smallest block that this allocator could give a request. */
uint64_t shape_least_block(const block_shape_t *shape, uint64_t request);

typedef enum {
    GREW_WHEN_FULL,    /* all the free space was too little */
    GREW_IN_PLACE,     /* a realloc lengthened the last block */
    GREW_PAST_SCRAPS,  /* there was enough, but in pieces that lay apart */
    GREW_PAST_RUN,     /* free neighbours would have fitted, had they been merged */
    GREW_PAST_GAP,     /* space with no payload fitted, which no walk showed to be free */
    GREW_PAST_FIT,     /* one free block fitted */
    GREW_PAST_OWN_ROOM /* a realloc moved its block, which had room where it was */
} reason_t;

/* Bytes of the heap, by their offset. */
typedef struct {
    uint64_t start, size;
    size_t blocks;
} extent_t;

typedef struct {
    reason_t reason;
    uint64_t bytes, unused; /* by how much it grew, and how much of that the op did not take */
    uint64_t needed, free;  /* the op's block, and all that was free before */
    uint64_t left;          /* the block that a realloc moved out of; or 0 */
    extent_t evidence;      /* the block or run that the reason names; else the largest free one */
} growth_t;

/* Those of a history's holes, or blocks, before number `next` that may still be there. */
typedef struct {
    uint32_t *items;
    size_t count, next;
} present_t;

/* Goes through a history in the order of its ops. It starts with only the first three set. */
typedef struct {
    const history_t *history;
    const trace_t *trace;
    const block_shape_t *shape;
    present_t holes, blocks;
    bool *gone; /* for each block */
    uint64_t front;
    pages_t pages;
    size_t mappings_done;
} history_reader_t;

/* The heap grew from `old_size` in this op. If there were walks, one must have followed it. */
growth_t growth_explain(history_reader_t *reader, size_t op, uint64_t old_size);

/* ---- waste.c ---- */

/* The op that shows a kind of waste best. */
typedef struct {
    uint64_t weight; /* 0 if there is none */
    size_t op;
    block_t block;   /* that it returned */
    growth_t growth; /* for a waste between blocks */
} example_t;

typedef struct {
    double bytes[WASTE_KINDS];
    example_t examples[WASTE_KINDS];
} waste_t;

/* Takes the history of a whole, valid trace. */
waste_t waste_of(const trace_t *trace, const history_t *history, const block_shape_t *shape);

/* `wastes` has one for each trace of the result. */
findings_t findings_of(const result_t *result, const waste_t *wastes);

/* Such as "the heap grew for 48 bytes, though a free block of 64 bytes at heap+0x20 fitted". */
char *describe_growth(const growth_t *growth);

#endif

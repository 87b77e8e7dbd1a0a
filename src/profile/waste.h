/* Shares out the bytes by which one trace's heap exceeds its peak payload. */
#ifndef PROFILE_WASTE_H
#define PROFILE_WASTE_H

#include "profile/growth.h"

typedef enum {
    /* Inside the blocks that are in use. */
    WASTE_HEADERS,
    WASTE_MINIMUM_BLOCK,
    WASTE_UNSPLIT,

    /* Between them. */
    WASTE_UNMERGED,
    WASTE_FIT_MISSED,
    WASTE_REALLOC_MOVED,
    WASTE_FRAGMENTATION,
    WASTE_GROWTH_STEP,
    WASTE_KINDS
} waste_kind_t;

/* The op that shows a kind of waste best. */
typedef struct {
    uint64_t weight; /* 0 if there is none */
    size_t op;
    uint64_t offset;   /* of its payload */
    outline_t outline; /* of its block */
    growth_t growth;   /* for a waste between blocks */
} example_t;

/* No kind has the alignment, nor a header as small as this, which nearly every design needs. */
enum { SMALL_HEADER = 4 };

typedef struct {
    double bytes[WASTE_KINDS];
    example_t examples[WASTE_KINDS];
} waste_t;

/* Takes the history of a whole, valid trace. */
waste_t waste_of(const trace_t *trace, const history_t *history, const block_shape_t *shape);

#endif

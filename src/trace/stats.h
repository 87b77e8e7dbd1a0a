/* What a trace is like, whichever allocator runs it. */
#ifndef TRACE_STATS_H
#define TRACE_STATS_H

#include "trace/trace.h"

/* Bucket 0 counts 0 and 1. Bucket k counts the values above 2^(k-1), up to 2^k. */
enum { BUCKETS = 65 };

typedef struct {
    uint64_t kinds[OP_FREE + 1];
    uint64_t sizes[BUCKETS];     /* of every request */
    uint64_t lifetimes[BUCKETS]; /* ops from a block's allocation to its free, across reallocs */
    uint64_t never_freed, peak_blocks;
    uint64_t align, header;
    double best_utilization; /* with no free space at all: each block is only rounded up */
} stats_t;

stats_t trace_stats(const trace_t *trace, uint64_t align, uint64_t header);

#endif

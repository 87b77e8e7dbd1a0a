/* Counts a trace's ops, sizes and lifetimes, in one pass. */
#include "trace/stats.h"

#include <assert.h>
#include <stdlib.h>

/* The least n for which `value` is at most 2^n. */
static size_t bucket_of(uint64_t value)
{
    if (value < 2)
        return 0;
    return 64 - (size_t)__builtin_clzll(value - 1);
}

/* The least that a block can take: its payload, a header, and padding up to the alignment. */
static double footprint(const stats_t *stats, uint64_t size)
{
    uint64_t padding = -(size + stats->header) % stats->align;

    if (size == 0)
        return 0;
    return (double)size + (double)(stats->header + padding);
}

stats_t trace_stats(const trace_t *trace, uint64_t align, uint64_t header)
{
    stats_t stats = {.align = align, .header = header};
    uint32_t *births = trace_births(trace);
    uint64_t live = 0;
    double bytes = 0, peak = 0;

    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];
        bool takes = op->block != NO_BLOCK;
        bool gives = op->kind != OP_FREE && (op->kind != OP_REALLOC || op->size);
        double growth = footprint(&stats, op->size);

        stats.kinds[op->kind]++;
        if (gives) {
            stats.sizes[bucket_of(op->size)]++;
            live++;
        }
        if (takes) {
            assert(live > 0);
            growth -= footprint(&stats, trace->ops[op->block].size);
            live--;
        }
        if (takes && !gives)
            stats.lifetimes[bucket_of(i - births[i])]++;
        if (live > stats.peak_blocks)
            stats.peak_blocks = live;
        bytes += growth;
        if (bytes > peak)
            peak = bytes;
    }
    stats.never_freed = live;
    stats.best_utilization = peak > 0 ? (double)trace->peak_payload / peak : 1;
    return stats;
}

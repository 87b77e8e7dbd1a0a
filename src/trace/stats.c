#include "trace/stats.h"

#include <stdlib.h>

static size_t bucket_of(uint64_t value)
{
    return value < 2 ? 0 : 64 - (size_t)__builtin_clzll(value - 1);
}

static double footprint(const stats_t *stats, uint64_t size)
{
    return size ? (double)size + (double)(stats->header + -(size + stats->header) % stats->align)
                : 0;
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

        stats.kinds[op->kind]++;
        stats.sizes[bucket_of(op->size)] += gives;
        stats.lifetimes[bucket_of(i - births[i])] += takes && !gives;
        live = live + gives - takes;
        bytes += footprint(&stats, op->size) -
                 (takes ? footprint(&stats, trace->ops[op->block].size) : 0);
        stats.peak_blocks = live > stats.peak_blocks ? live : stats.peak_blocks;
        peak = bytes > peak ? bytes : peak;
    }
    free(births);
    stats.never_freed = live;
    stats.best_utilization = peak > 0 ? (double)trace->peak_payload / peak : 1;
    return stats;
}

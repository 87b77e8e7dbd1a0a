/* Turns the audit's addresses into offsets, since the copies may be made at another word size. */
#include "measure/copies.h"

#include "base/memory.h"

enum { PAGE = 4096 };

static bool is_moved(const job_result_t *trace, uint32_t op)
{
    const op_t *ops = trace->job.trace->ops;

    return ops[op].block != NO_BLOCK && op_kept_bytes(ops, op) > 0 &&
           trace->audited[op] != trace->audited[ops[op].block];
}

uint64_t *offsets_to_copy(const job_result_t *trace)
{
    uint64_t lowest = UINT64_MAX;
    bool moves = false;

    for (uint32_t op = 0; op < trace->job.length; op++) {
        if (trace->job.trace->ops[op].size && trace->audited[op] < lowest)
            lowest = trace->audited[op];
        if (is_moved(trace, op))
            moves = true;
    }
    if (!moves)
        return NULL;

    uint64_t *offsets = allocate(trace->job.length, sizeof *offsets);

    for (size_t op = 0; op < trace->job.length; op++)
        offsets[op] = trace->audited[op] - lowest / PAGE * PAGE;
    return offsets;
}

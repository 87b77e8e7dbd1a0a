/* Alignment and overlap for a real allocator, whose blocks may be anywhere in memory. */
#include "judge/foreign.h"

#include <inttypes.h>

#include "judge/describe.h"
#include "judge/placement.h"
#include "judge/ranges.h"

/* C lets a block that is smaller than the alignment have less, and real allocators use that. */
static uint64_t alignment_for(uint64_t size, uint64_t alignment)
{
    while (alignment > size)
        alignment /= 2;
    return alignment;
}

static void add_place(const worker_t *worker, uint32_t block, failure_t *failure)
{
    text_append(&failure->detail, "%s is at 0x%" PRIx64 "\n",
                describe_block(worker->plan.job.trace, block).text,
                worker->shared.addresses[block]);
}

static bool judge_foreign_block(const worker_t *worker, uint32_t op, ranges_t *live,
                            job_result_t *result)
{
    const op_t *it = &worker->plan.job.trace->ops[op];
    const char *function = function_of(it, worker->plan.machine);
    uint64_t address = worker->shared.addresses[op];
    uint64_t alignment = alignment_for(it->size, worker->plan.machine->align);

    if (!address)
        return job_fail(result, VERDICT_OUT_OF_MEMORY, op, "%s returned NULL", function);
    if (address % alignment)
        return job_fail(result, VERDICT_MISALIGNED, op,
                        "%s returned 0x%" PRIx64 ", which is not a multiple of %" PRIu64, function,
                        address, alignment);
    if (ranges_add(live, address, address + it->size))
        return true;
    job_fail(result, VERDICT_OVERLAP, op, "%s returned a payload that overlaps a live one",
             function);
    add_place(worker, op, &result->failure);
    add_place(worker, block_within(worker, op, address, address + it->size), &result->failure);
    return false;
}

bool judge_foreign_placements(const worker_t *worker, job_result_t *result)
{
    const op_t *ops = worker->plan.job.trace->ops;
    const uint64_t *addresses = worker->shared.addresses;
    ranges_t live = ranges_start(UINT64_MAX);
    bool sound = true;

    for (uint32_t op = 0; sound && op < worker->status.returned; op++) {
        uint32_t old = ops[op].block;

        if (old != NO_BLOCK)
            ranges_remove(&live, addresses[old], addresses[old] + ops[old].size);
        if (ops[op].size)
            sound = judge_foreign_block(worker, op, &live, result);
    }
    ranges_free(&live);
    return sound;
}

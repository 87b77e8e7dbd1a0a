/*
 * Alignment and overlap for a real allocator, whose blocks may be anywhere in memory. The live
 * payloads are kept in a search tree, in which two that overlap count as equal.
 */
#include "judge/foreign.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "judge/describe.h"

typedef struct {
    uint64_t start, end;
} extent_t;

static int compare_extents(const void *a, const void *b)
{
    const extent_t *first = a, *second = b;

    if (first->end <= second->start)
        return -1;
    return first->start >= second->end;
}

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

static bool judge_new_block(const worker_t *worker, uint32_t op, extent_t *extents, void **tree,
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
    extents[op] = (extent_t){address, address + it->size};

    const extent_t *found = *(extent_t **)must_have(tsearch(&extents[op], tree, compare_extents));

    if (found == &extents[op])
        return true;
    job_fail(result, VERDICT_OVERLAP, op, "%s returned a payload that overlaps a live one",
             function);
    add_place(worker, op, &result->failure);
    add_place(worker, (uint32_t)(found - extents), &result->failure);
    return false;
}

static void keep_extent(void *extent)
{
    (void)extent;
}

bool judge_foreign_placements(const worker_t *worker, job_result_t *result)
{
    const op_t *ops = worker->plan.job.trace->ops;
    extent_t *extents = allocate((size_t)worker->status.returned, sizeof *extents);
    void *tree = NULL;
    bool sound = true;

    for (uint32_t op = 0; sound && op < worker->status.returned; op++) {
        uint32_t old = ops[op].block;

        if (old != NO_BLOCK && ops[old].size)
            tdelete(&extents[old], &tree, compare_extents);
        if (ops[op].size)
            sound = judge_new_block(worker, op, extents, &tree, result);
    }
    tdestroy(tree, keep_extent);
    free(extents);
    return sound;
}

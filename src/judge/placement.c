/*
 * Replays the logged addresses over a bitmap of the heap, one bit for every 8 bytes. Payloads
 * start on multiples of 8, so two of them overlap exactly when they share a bit.
 */
#include "judge/placement.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "judge/describe.h"
#include "judge/picture.h"

enum { GRAIN = 8, WORD_BITS = 64 };
enum { MARGIN = 16, NEARBY = 1 << 20 }; /* bytes, for pictures */

typedef enum { LOOK, CLAIM, RELEASE } action_t;

typedef struct {
    const worker_t *worker;
    const op_t *ops;
    job_result_t *result;
    uint64_t *taken;    /* the bitmap */
    uint64_t capacity;  /* bytes that it covers */
    uint64_t heap_size; /* after the op being judged */
} map_t;

static uint64_t grains(uint64_t bytes)
{
    return (bytes + GRAIN - 1) / GRAIN;
}

/* Returns whether any of the bytes from `start` to `end` was taken. */
static bool apply(map_t *map, action_t action, uint64_t start, uint64_t end)
{
    uint64_t hits = 0;

    if (start >= end || end > map->capacity)
        return false;
    for (uint64_t bit = grains(start), last = grains(end); bit < last;) {
        uint64_t *word = &map->taken[bit / WORD_BITS], first = bit % WORD_BITS;
        uint64_t count = smaller_of(last - bit, WORD_BITS - first);
        uint64_t mask = UINT64_MAX >> (WORD_BITS - count) << first;

        hits |= *word & mask;
        if (action == CLAIM)
            *word |= mask;
        if (action == RELEASE)
            *word &= ~mask;
        bit += count;
    }
    return hits != 0;
}

static uint64_t offset_of(const map_t *map, uint32_t block)
{
    return map->worker->shared.addresses[block] - map->worker->status.heap_start;
}

/* The lowest block with a byte in the range that was live before `op` and after it, or NO_BLOCK. */
static uint32_t block_within(const map_t *map, uint32_t op, uint64_t start, uint64_t end)
{
    bool *gone = allocate(op + 1, sizeof *gone);
    uint32_t found = NO_BLOCK;

    for (uint32_t block = op + 1; block-- > 0;) {
        uint64_t offset = offset_of(map, block), size = map->ops[block].size;

        if (map->ops[block].block != NO_BLOCK)
            gone[map->ops[block].block] = true;
        if (block != op && !gone[block] && size && offset < end && offset + size > start &&
            (found == NO_BLOCK || offset < offset_of(map, found)))
            found = block;
    }
    free(gone);
    return found;
}

/* Says where `block` and `other` are, and draws the place. `other` may be NO_BLOCK. */
static void illustrate(const map_t *map, uint32_t block, uint32_t other)
{
    const worker_t *worker = map->worker;
    const uint32_t blocks[] = {block, other};
    size_t count = other == NO_BLOCK ? 1 : 2;
    int64_t start = INT64_MAX, end = INT64_MIN, heap_end = (int64_t)map->heap_size;
    bool misaligned = map->result->verdict == VERDICT_MISALIGNED;

    for (size_t i = 0; i < count; i++) {
        uint64_t address = worker->shared.addresses[blocks[i]], size = map->ops[blocks[i]].size;
        int64_t offset = (int64_t)offset_of(map, blocks[i]);

        text_append(&map->result->failure.detail, "%s is at %s to %s\n",
                    describe_block(worker->plan.job.trace, blocks[i]).text,
                    describe_address(worker, address).text,
                    describe_address(worker, address + size).text);
        if (offset < -NEARBY || offset > heap_end + NEARBY + (int64_t)map->capacity)
            return; /* it is not in any part of the heap */
        if (offset < start)
            start = offset;
        if (offset + (int64_t)size > end)
            end = offset + (int64_t)size;
    }
    if (start > heap_end)
        start = heap_end;
    if (end < 0)
        end = 0;
    if (misaligned)
        start = (int64_t)offset_of(map, block) / MARGIN * MARGIN;
    picture_draw(&map->result->failure.detail, worker, map->heap_size, blocks, count,
                 start - MARGIN, end + MARGIN, misaligned);
}

static bool reject_null(const map_t *map, uint32_t op)
{
    const status_t *status = &map->worker->status;
    const char *function = function_of(&map->ops[op], map->worker->plan.machine);

    if (status->refusals)
        return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                        "%s returned NULL after mem_sbrk refused it: the heap is %s and its "
                        "limit (--heap) is %s",
                        function, text_size(map->heap_size).text,
                        text_size(map->worker->orders.heap_limit).text);
    return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                    "%s returned NULL, though mem_sbrk has refused it nothing", function);
}

/* Judges the block that an op returned, and claims its bytes. */
static bool judge_new_block(map_t *map, uint32_t op)
{
    const worker_t *worker = map->worker;
    uint64_t offset = offset_of(map, op), size = map->ops[op].size,
             align = worker->plan.machine->align;
    const char *function = function_of(&map->ops[op], map->worker->plan.machine);
    uint32_t other = NO_BLOCK;

    if (!worker->shared.addresses[op])
        return reject_null(map, op);
    if (offset > map->heap_size || size > map->heap_size - offset) {
        job_fail(map->result, VERDICT_OUTSIDE_HEAP, op,
                 "%s returned a payload that is not inside the heap, which ends at %s", function,
                 describe_address(worker, worker->status.heap_start + map->heap_size).text);
    } else if (offset & (align - 1)) {
        job_fail(map->result, VERDICT_MISALIGNED, op,
                 "%s returned %s, which is %" PRIu64 " past a multiple of %" PRIu64, function,
                 describe_address(worker, worker->shared.addresses[op]).text, offset % align,
                 align);
    } else if (apply(map, CLAIM, offset, offset + size)) {
        other = block_within(map, op, offset, offset + size);
        job_fail(map->result, VERDICT_OVERLAP, op, "%s returned a payload that overlaps a live one",
                 function);
        map->result->failure.has_victim = other != NO_BLOCK;
        map->result->failure.victim = other;
    } else {
        return true;
    }
    if (other == NO_BLOCK && offset <= map->heap_size) /* show its neighbour below, if close */
        other = block_within(map, op, offset > MARGIN ? offset - MARGIN : 0, offset);
    illustrate(map, op, other);
    return false;
}

static bool judge_op(map_t *map, uint32_t op)
{
    const worker_t *worker = map->worker;
    uint32_t old = map->ops[op].block;
    uint64_t before = map->heap_size;

    /* A timed pass logs no heap sizes, so it is held to its largest. */
    if (worker->pass != PASS_TIMED)
        map->heap_size = smaller_of(worker->shared.heap_sizes[op], map->capacity);
    if (worker->orders.without_realloc && old != NO_BLOCK && map->ops[op].size) {
        if (!judge_new_block(map, op)) /* while the old one is still live */
            return false;
        apply(map, RELEASE, offset_of(map, op), offset_of(map, op) + map->ops[op].size);
    }
    if (old != NO_BLOCK)
        apply(map, RELEASE, offset_of(map, old), offset_of(map, old) + map->ops[old].size);
    if (op > 0 && apply(map, LOOK, map->heap_size, before)) {
        job_fail(map->result, VERDICT_OUTSIDE_HEAP, op,
                 "%s shrank the heap to %" PRIu64 " bytes, which cuts off a live payload",
                 function_of(&map->ops[op], map->worker->plan.machine), map->heap_size);

        uint32_t victim = block_within(map, op, map->heap_size, before);

        if (victim != NO_BLOCK)
            illustrate(map, victim, NO_BLOCK);
        return false;
    }
    if (map->ops[op].size == 0)
        return true;
    return judge_new_block(map, op);
}

bool judge_placements(const worker_t *worker, job_result_t *result)
{
    map_t map = {.worker = worker, .ops = worker->plan.job.trace->ops, .result = result};
    uint32_t op = 0;

    map.capacity = map.heap_size = worker->status.heap_peak;
    map.taken = allocate(grains(map.capacity) / WORD_BITS + 1, sizeof *map.taken);
    while (op < worker->status.returned && judge_op(&map, op))
        op++;
    free(map.taken);
    return op == worker->status.returned;
}

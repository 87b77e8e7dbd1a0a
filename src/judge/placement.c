/* Replays the logged addresses and mappings over a map of the heap. */
#include "judge/placement.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "judge/describe.h"
#include "judge/picture.h"
#include "judge/ranges.h"
#include "run/pages.h"

enum { MARGIN = 16, NEARBY = 1 << 20 }; /* bytes, for pictures */

typedef struct {
    const worker_t *worker;
    const op_t *ops;
    job_result_t *result;
    ranges_t live;
    pages_t pages;
    size_t mappings_done;
    uint64_t heap_break; /* after the op being judged */
} map_t;

static uint64_t offset_of(const map_t *map, uint32_t block)
{
    return map->worker->shared.addresses[block] - map->worker->status.heap_start;
}

/* The break; or, among the pages, the first byte from here on that is not mapped. */
static int64_t end_of_part(const map_t *map, int64_t offset)
{
    if (!map->worker->orders.map_end || offset < (int64_t)map->pages.start)
        return (int64_t)map->heap_break;
    while (pages_cover(&map->pages, (uint64_t)offset, 1))
        offset = (int64_t)round_up((uint64_t)offset + 1, SMALLEST_PAGE);
    return offset;
}

uint32_t block_within(const worker_t *worker, uint32_t op, uint64_t start, uint64_t end)
{
    const op_t *ops = worker->plan.job.trace->ops;
    const uint64_t *addresses = worker->shared.addresses;
    bool *gone = allocate(op + 1, sizeof *gone);
    uint32_t found = NO_BLOCK;

    for (uint32_t block = op + 1; block-- > 0;) {
        uint64_t address = addresses[block], size = ops[block].size;

        if (ops[block].block != NO_BLOCK)
            gone[ops[block].block] = true;
        if (block != op && !gone[block] && size && address < end && address + size > start &&
            (found == NO_BLOCK || address < addresses[found]))
            found = block;
    }
    release(gone);
    return found;
}

static uint32_t block_between(const map_t *map, uint32_t op, uint64_t start, uint64_t end)
{
    uint64_t heap = map->worker->status.heap_start;

    return block_within(map->worker, op, heap + start, heap + end);
}

/* Says where `block` and `other` are, and draws the place. `other` may be NO_BLOCK. */
static void illustrate(const map_t *map, uint32_t block, uint32_t other)
{
    const worker_t *worker = map->worker;
    const uint32_t blocks[] = {block, other};
    size_t count = other == NO_BLOCK ? 1 : 2;
    int64_t start = INT64_MAX, end = INT64_MIN;
    bool misaligned = map->result->verdict == VERDICT_MISALIGNED;

    for (size_t i = 0; i < count; i++) {
        uint64_t address = worker->shared.addresses[blocks[i]], size = map->ops[blocks[i]].size;
        int64_t offset = (int64_t)offset_of(map, blocks[i]);

        text_append(&map->result->failure.detail, "%s is at %s to %s\n",
                    describe_block(worker->plan.job.trace, blocks[i]).text,
                    describe_address(worker, address).text,
                    describe_address(worker, address + size).text);
        if (offset < -NEARBY || offset > NEARBY + (int64_t)(map->heap_break + map->live.capacity))
            return; /* it is not in any part of the heap */
        if (offset < start)
            start = offset;
        if (offset + (int64_t)size > end)
            end = offset + (int64_t)size;
    }

    int64_t heap_end = end_of_part(map, start > MARGIN ? start - MARGIN : start);

    if (start > heap_end)
        start = heap_end;
    if (end < 0)
        end = 0;
    if (misaligned)
        start = (int64_t)offset_of(map, block) / MARGIN * MARGIN;
    picture_draw(&map->result->failure.detail, worker, (uint64_t)heap_end, blocks, count,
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
                        function, text_size(map->heap_break + map->pages.bytes).text,
                        text_size(map->worker->orders.heap_limit).text);
    return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                    "%s returned NULL, though mem_sbrk has refused it nothing", function);
}

/* Blames the unmapping with this number in the log, from 0. */
static void reject_unmapping(map_t *map, uint32_t op, size_t number)
{
    const worker_t *worker = map->worker;
    mapping_t it = worker->shared.mappings[number];
    bool frees_for_realloc = worker->orders.without_realloc && map->ops[op].block != NO_BLOCK;

    job_fail(map->result, VERDICT_OUTSIDE_HEAP, op, "%s unmapped %s at %s, where a live payload is",
             frees_for_realloc ? "mm_free" : function_of(&map->ops[op], worker->plan.machine),
             text_size(it.size).text,
             describe_address(worker, worker->status.heap_start + it.offset).text);
    map->result->failure.fatal_mapping = number + 1;
}

/* The op may itself have unmapped the block that it returns. */
static void reject_unmapped_block(map_t *map, uint32_t op)
{
    const mapping_t *log = map->worker->shared.mappings;
    uint64_t start = offset_of(map, op), end = start + map->ops[op].size;

    for (size_t i = map->mappings_done; i-- > 0 && log[i].done == op;) {
        if (!log[i].mapped && log[i].offset < end && start < log[i].offset + log[i].size) {
            reject_unmapping(map, op, i);
            return;
        }
    }
    job_fail(map->result, VERDICT_OUTSIDE_HEAP, op, "%s returned a payload that is not all mapped",
             function_of(&map->ops[op], map->worker->plan.machine));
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

    bool is_inside = (offset <= map->heap_break && size <= map->heap_break - offset) ||
                     pages_cover(&map->pages, offset, size);

    if (!is_inside && worker->orders.map_end) {
        reject_unmapped_block(map, op);
    } else if (!is_inside) {
        job_fail(map->result, VERDICT_OUTSIDE_HEAP, op,
                 "%s returned a payload that is not inside the heap, which ends at %s", function,
                 describe_address(worker, worker->status.heap_start + map->heap_break).text);
    } else if (offset & (align - 1)) {
        job_fail(map->result, VERDICT_MISALIGNED, op,
                 "%s returned %s, which is %" PRIu64 " past a multiple of %" PRIu64, function,
                 describe_address(worker, worker->shared.addresses[op]).text, offset % align,
                 align);
    } else if (!ranges_add(&map->live, offset, offset + size)) {
        other = block_between(map, op, offset, offset + size);
        job_fail(map->result, VERDICT_OVERLAP, op, "%s returned a payload that overlaps a live one",
                 function);
        map->result->failure.has_victim = other != NO_BLOCK;
        map->result->failure.victim = other;
    } else {
        return true;
    }
    if (other == NO_BLOCK &&
        offset <=
            larger_of(map->heap_break, map->pages.top)) /* show its neighbour below, if close */
        other = block_between(map, op, offset > MARGIN ? offset - MARGIN : 0, offset);
    illustrate(map, op, other);
    return false;
}

static void take_back(map_t *map, uint32_t block)
{
    ranges_remove(&map->live, offset_of(map, block), offset_of(map, block) + map->ops[block].size);
}

static bool reject_loss(map_t *map, uint32_t op, uint64_t start, uint64_t end)
{
    uint32_t victim = block_between(map, op, start, end);

    if (victim != NO_BLOCK)
        illustrate(map, victim, NO_BLOCK);
    return false;
}

/* Follows what the op mapped and unmapped. */
static bool judge_mappings(map_t *map, uint32_t op)
{
    const worker_t *worker = map->worker;

    while (map->mappings_done < worker->status.mapping_count &&
           worker->shared.mappings[map->mappings_done].done <= op) {
        mapping_t it = worker->shared.mappings[map->mappings_done++];

        pages_apply(&map->pages, it);
        if (it.mapped || !ranges_touch(&map->live, it.offset, it.offset + it.size))
            continue;
        reject_unmapping(map, op, map->mappings_done - 1);
        return reject_loss(map, op, it.offset, it.offset + it.size);
    }
    return true;
}

/* A timed pass logs no heap sizes, so it is held to its largest. */
static bool judge_break(map_t *map, uint32_t op)
{
    const worker_t *worker = map->worker;
    uint64_t before = map->heap_break,
             size = smaller_of(worker->shared.heap_sizes[op], worker->status.heap_peak);

    if (worker->pass == PASS_TIMED)
        return true;
    map->heap_break = size - smaller_of(size, map->pages.bytes);
    if (op == 0 || !ranges_touch(&map->live, map->heap_break, before))
        return true;
    job_fail(map->result, VERDICT_OUTSIDE_HEAP, op,
             "%s shrank the heap to %" PRIu64 " bytes, which cuts off a live payload",
             function_of(&map->ops[op], worker->plan.machine), map->heap_break);
    return reject_loss(map, op, map->heap_break, before);
}

static bool judge_op(map_t *map, uint32_t op)
{
    uint32_t old = map->ops[op].block;

    if (old != NO_BLOCK)
        take_back(map, old);
    if (!judge_mappings(map, op) || !judge_break(map, op))
        return false;
    if (map->ops[op].size == 0)
        return true;
    if (old == NO_BLOCK || !map->worker->orders.without_realloc)
        return judge_new_block(map, op);

    /* The old block was still live when the new one was made. */
    ranges_add(&map->live, offset_of(map, old), offset_of(map, old) + map->ops[old].size);
    if (!judge_new_block(map, op))
        return false;
    take_back(map, old);
    return true;
}

bool judge_placements(const worker_t *worker, job_result_t *result)
{
    const orders_t *orders = &worker->orders;
    map_t map = {.worker = worker,
                 .ops = worker->plan.job.trace->ops,
                 .result = result,
                 .live = ranges_start(orders->map_end ? orders->map_end : worker->status.heap_peak),
                 .pages = pages_start(orders),
                 .heap_break = orders_have_break(orders) ? worker->status.heap_peak : 0};
    uint32_t op = 0;

    while (op < worker->status.returned && judge_op(&map, op))
        op++;
    ranges_free(&map.live);
    pages_free(&map.pages);
    return op == worker->status.returned;
}

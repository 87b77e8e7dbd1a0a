/* The verdict on where blocks were put: alignment, bounds and overlap. */
#include "judge/judge_private.h"

#include <inttypes.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/base.h"
#include "run/run.h"
#include "shared/shared.h"

/* ---- Live ranges ---- */

/* A set of byte ranges that do not overlap: the live payloads. */
/*
 * A bitmap has a bit for every grain. Ranges start on multiples of that, so two of them overlap
 * exactly when they share a bit. A giant heap has a search tree, in which two that overlap count as
 * equal.
 */

typedef struct {
    uint64_t capacity; /* no range ends beyond this */
    unsigned grain_log2;
    uint64_t *bits; /* if that is small enough; otherwise ... */
    void *tree;
} ranges_t;

enum { WORD_BITS = 64 };

#define LARGEST_BITMAP (UINT64_C(2) << 30) /* bytes of heap */

typedef enum { LOOK, CLAIM, RELEASE } action_t;

typedef struct {
    uint64_t start, end;
} live_range_t;

static uint64_t grains(const ranges_t *ranges, uint64_t bytes)
{
    return (bytes + (UINT64_C(1) << ranges->grain_log2) - 1) >> ranges->grain_log2;
}

static ranges_t ranges_start(uint64_t capacity, uint64_t grain)
{
    ranges_t ranges = {.capacity = capacity, .grain_log2 = (unsigned)__builtin_ctzll(grain)};

    if (capacity <= LARGEST_BITMAP)
        ranges.bits =
            allocate((size_t)grains(&ranges, capacity) / WORD_BITS + 1, sizeof *ranges.bits);
    return ranges;
}

static void ranges_free(ranges_t *ranges)
{
    release(ranges->bits);
    tdestroy(ranges->tree, release);
}

/* Returns whether any of the bytes was taken. */
static bool apply(ranges_t *ranges, action_t action, uint64_t start, uint64_t end)
{
    uint64_t hits = 0;

    for (uint64_t bit = grains(ranges, start), last = grains(ranges, end); bit < last;) {
        uint64_t *word = &ranges->bits[bit / WORD_BITS], first = bit % WORD_BITS;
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

static int compare_ranges(const void *a, const void *b)
{
    const live_range_t *first = a, *second = b;

    if (first->end <= second->start)
        return -1;
    return first->start >= second->end;
}

/* The range in the tree that has a byte there, or NULL. */
static live_range_t *find(ranges_t *ranges, uint64_t start, uint64_t end)
{
    live_range_t **found = tfind(&(live_range_t){start, end}, &ranges->tree, compare_ranges);

    return found ? *found : NULL;
}

static bool is_possible(const ranges_t *ranges, uint64_t start, uint64_t end)
{
    return start < end && end <= ranges->capacity;
}

/* Whether any of them has a byte there. */
static bool ranges_touch(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return false;
    return ranges->bits ? apply(ranges, LOOK, start, end) : find(ranges, start, end) != NULL;
}

/* Returns false, and leaves the set unsound, if it touches another. A bitmap needs `start` aligned.
 */
static bool ranges_add(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return true;
    if (ranges->bits)
        return !apply(ranges, CLAIM, start, end);
    if (find(ranges, start, end))
        return false;

    live_range_t *range = allocate(1, sizeof *range);

    *range = (live_range_t){start, end};
    must_have(tsearch(range, &ranges->tree, compare_ranges));
    return true;
}

/* One that was added. */
static void ranges_remove(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return;
    if (ranges->bits) {
        apply(ranges, RELEASE, start, end);
        return;
    }

    live_range_t *range = find(ranges, start, end);

    if (range) {
        tdelete(range, &ranges->tree, compare_ranges);
        release(range);
    }
}

/* ---- Pictures ---- */

/* A small text picture of part of the heap, for a placement that went wrong. Draws ranges of the
 * heap as rows of characters. */

enum { COLUMNS = 48, LABEL_WIDTH = 15 };

typedef struct {
    char **text;
    int64_t start, scale; /* the offset of column 0, and the bytes in a column */
} canvas_t;

/* A column is inked if any of its bytes is in the range. An end that is out of view is an arrow. */
static void draw_range(const canvas_t *canvas, const char *label, int64_t from, int64_t to,
                       char ink)
{
    char row[COLUMNS + 1] = {0};
    int length = 0;

    for (int column = 0; column < COLUMNS; column++) {
        int64_t low = canvas->start + column * canvas->scale;
        bool inked = low < to && low + canvas->scale > from;

        row[column] = ' ';
        if (inked) {
            row[column] = ink;
            length = column + 1;
        }
    }
    if (from < canvas->start)
        row[0] = '<';
    if (to > canvas->start + COLUMNS * canvas->scale) {
        row[COLUMNS - 1] = '>';
        length = COLUMNS;
    }
    text_append(canvas->text, "  %-*s%.*s\n", LABEL_WIDTH, label, length, row);
}

static void draw_ruler(const canvas_t *canvas, uint64_t align)
{
    char row[COLUMNS + 1] = {0};

    for (int column = 0; column < COLUMNS; column++)
        row[column] = (uint64_t)(canvas->start + column) % align ? '.' : '|';
    text_append(canvas->text, "  %-*s%s\n", LABEL_WIDTH, "aligned", row);
}

/*
 * Appends rows for the heap and for `blocks`, of which the first is the one at fault, drawn over
 * the offsets from `start` to `end`. With `ruler`, the aligned addresses are marked too.
 */
static void picture_draw(char **text, const worker_t *worker, uint64_t heap_size,
                         const uint32_t *blocks, size_t count, int64_t start, int64_t end,
                         bool ruler)
{
    canvas_t canvas = {text, start, ruler ? 1 : (end - start) / COLUMNS + 1};
    uint64_t heap = worker->status.heap_start;

    text_append(text, "  %-*s%-*s%*s\n", LABEL_WIDTH, "", COLUMNS / 2,
                describe_address(worker, heap + (uint64_t)start).text, COLUMNS / 2,
                describe_address(worker, heap + (uint64_t)(start + COLUMNS * canvas.scale)).text);
    if (ruler)
        draw_ruler(&canvas, worker->plan.machine->align);
    else
        draw_range(&canvas, "the heap", 0, (int64_t)heap_size, '-');
    for (size_t i = 0; i < count; i++) {
        char *label =
            text_format("block %u", (unsigned)worker->plan.job.trace->origins[blocks[i]].id);
        int64_t offset = (int64_t)(worker->shared.addresses[blocks[i]] - heap);

        draw_range(&canvas, label, offset,
                   offset + (int64_t)worker->plan.job.trace->ops[blocks[i]].size, i ? '=' : '#');
    }
}

/* ---- On the simulated heap ---- */

/* Replays the logged addresses and mappings over a map of the heap. */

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

/* The lowest block with a byte between the addresses, live before `op` and after it; or NO_BLOCK.
 */
static uint32_t block_within(const worker_t *worker, uint32_t op, uint64_t start, uint64_t end)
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
    const char *function = function_called(map->worker, op);
    const build_t *build = map->worker->plan.build;
    const char *source = memory_source_of(build);

    if (build->array)
        return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                        "%s returned NULL; its heap is the array %s, of %s", function, build->array,
                        text_size(build->array_bytes).text);
    if (!source)
        return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op, "%s returned NULL", function);
    if (status->refusals)
        return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                        "%s returned NULL after %s refused it: the heap is %s and its "
                        "limit (--heap) is %s",
                        function, source, text_size(map->heap_break + map->pages.bytes).text,
                        text_size(map->worker->orders.heap_limit).text);
    return job_fail(map->result, VERDICT_OUT_OF_MEMORY, op,
                    "%s returned NULL, though %s has refused it nothing", function, source);
}

/* Blames the unmapping with this number in the log, from 0. */
static void reject_unmapping(map_t *map, uint32_t op, size_t number)
{
    const worker_t *worker = map->worker;
    mapping_t it = worker->shared.mappings[number];
    bool frees_for_realloc = worker->orders.without_realloc && map->ops[op].block != NO_BLOCK;

    job_fail(map->result, VERDICT_OUTSIDE_HEAP, op, "%s unmapped %s at %s, where a live payload is",
             frees_for_realloc ? name_in_file(worker->plan.build, "mm_free")
                               : function_called(worker, op),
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
             function_called(map->worker, op));
}

/* Judges the block that an op returned, and claims its bytes. */
static bool judge_new_block(map_t *map, uint32_t op)
{
    const worker_t *worker = map->worker;
    uint64_t offset = offset_of(map, op), size = map->ops[op].size,
             align = larger_of(worker->plan.machine->align, op_alignment(&map->ops[op]));
    uint32_t other = NO_BLOCK;

    if (!worker->shared.addresses[op])
        return reject_null(map, op);

    bool is_inside = (offset <= map->heap_break && size <= map->heap_break - offset) ||
                     pages_cover(&map->pages, offset, size);

    if (!is_inside && worker->orders.map_end) {
        reject_unmapped_block(map, op);
    } else if (!is_inside) {
        job_fail(map->result, VERDICT_OUTSIDE_HEAP, op,
                 "%s returned a payload that is not inside the heap, which ends at %s",
                 function_called(worker, op),
                 describe_address(worker, worker->status.heap_start + map->heap_break).text);
    } else if (worker->shared.addresses[op] & (align - 1)) {
        job_fail(map->result, VERDICT_MISALIGNED, op,
                 "%s returned %s, which is %" PRIu64 " past a multiple of %" PRIu64,
                 function_called(worker, op),
                 describe_address(worker, worker->shared.addresses[op]).text,
                 worker->shared.addresses[op] % align, align);
    } else if (!ranges_add(&map->live, offset, offset + size)) {
        other = block_between(map, op, offset, offset + size);
        job_fail(map->result, VERDICT_OVERLAP, op, "%s returned a payload that overlaps a live one",
                 function_called(worker, op));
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
             function_called(worker, op), map->heap_break);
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
                 .live = ranges_start(orders->map_end ? orders->map_end : worker->status.heap_peak,
                                      smaller_of(worker->plan.machine->align, 8)),
                 .pages = pages_start(orders),
                 .heap_break = orders_have_break(orders) ? worker->status.heap_peak : 0};
    uint32_t op = 0;

    while (op < worker->status.returned && judge_op(&map, op))
        op++;
    ranges_free(&map.live);
    pages_free(&map.pages);
    return op == worker->status.returned;
}

/* ---- Anywhere in memory ---- */

/* Alignment and overlap for a real allocator, whose blocks may be anywhere in memory. */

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
    const char *function = function_called(worker, op);
    uint64_t address = worker->shared.addresses[op];
    uint64_t alignment =
        larger_of(alignment_for(it->size, worker->plan.machine->align), op_alignment(it));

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
    ranges_t live = ranges_start(UINT64_MAX, 1);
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

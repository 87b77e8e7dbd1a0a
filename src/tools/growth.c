/*
 * The heap is seen just after the op. What was free before it is what is free then, less the part
 * that is new and the block that a realloc has just left. If the op before was walked too, its
 * free blocks are taken as they were.
 */
#include "tools/tools_private.h"

#include <assert.h>
#include <stdlib.h>

#include "base/base.h"
#include "heap/heap.h"
#include "run/run.h"
#include "shared/shared.h"

/* A gap between payloads must have this much to spare, for headers, to count. */
enum { UNKNOWN_OVERHEAD = 32 };

enum { END_MARKER = 16 }; /* at most, between the last block and the break */

void shape_learn(block_shape_t *shape, const history_t *history)
{
    for (size_t i = 0; history->blocks && i < history->done; i++) {
        const block_t *it = &history->blocks[i];

        if (!it->size || it->capacity > it->size)
            continue;
        if (!shape->smallest || it->size - it->capacity < shape->overhead)
            shape->overhead = it->size - it->capacity;
        if (!shape->smallest || it->size < shape->smallest)
            shape->smallest = it->size;
    }
}

uint64_t shape_least_block(const block_shape_t *shape, uint64_t request)
{
    return larger_of(round_up(request + shape->overhead, shape->align), shape->smallest);
}

/* The block that an op returned; just its payload, if no walk saw it. */
static extent_t block_of(const history_reader_t *reader, size_t op)
{
    block_t block = history_block(reader->history, op);

    return (extent_t){block.start, block.size ? block.size : reader->trace->ops[op].size, 1};
}

static uint64_t end_of(extent_t extent)
{
    return extent.start + extent.size;
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const extent_t *)a)->start, second = ((const extent_t *)b)->start;

    return (first > second) - (first < second);
}

typedef struct {
    extent_t *items; /* in order */
    size_t count;
} extents_t;

static void add_next(present_t *present)
{
    present->items = grow(present->items, present->next, sizeof *present->items);
    present->items[present->count++] = (uint32_t)present->next++;
}

/* The free blocks before the op, if a walk saw them; or else after it. */
static extents_t list_holes(history_reader_t *reader, size_t op)
{
    const block_t *holes = reader->history->holes;
    const uint8_t *walked = reader->history->walked;
    present_t *present = &reader->holes;
    size_t done = op + 1;

    if (walked && (op == 0 || walked[op - 1]))
        done = op;
    while (present->next < reader->history->hole_count && holes[present->next].from <= done)
        add_next(present);

    extents_t list = {allocate(present->count + 1, sizeof *list.items), 0};

    for (size_t i = 0; i < present->count; i++) {
        const block_t *hole = &holes[present->items[i]];

        if (hole->until > done) {
            present->items[list.count] = present->items[i];
            list.items[list.count++] = (extent_t){hole->start, hole->size, 1};
        }
    }
    present->count = list.count;
    qsort(list.items, list.count, sizeof *list.items, by_start);
    return list;
}

/* The live blocks after the op, and room for one more. */
static extents_t list_blocks(history_reader_t *reader, size_t op)
{
    const op_t *ops = reader->trace->ops;
    present_t *present = &reader->blocks;

    if (!reader->gone) {
        reader->gone = allocate(reader->history->done, sizeof *reader->gone);
        reader->front = history_front(reader->history, reader->trace);
    }
    while (present->next <= op) {
        if (ops[present->next].block != NO_BLOCK)
            reader->gone[ops[present->next].block] = true;
        reader->gone[present->next] = ops[present->next].size == 0;
        add_next(present);
    }

    extents_t list = {allocate(present->count + 1, sizeof *list.items), 0};

    for (size_t i = 0; i < present->count; i++) {
        if (!reader->gone[present->items[i]]) {
            present->items[list.count] = present->items[i];
            list.items[list.count++] = block_of(reader, present->items[i]);
        }
    }
    present->count = list.count;
    qsort(list.items, list.count, sizeof *list.items, by_start);
    return list;
}

/* The gap before each live block, and the one after the last. */
static extents_t list_gaps(history_reader_t *reader, size_t op)
{
    extents_t list = list_blocks(reader, op);
    uint64_t start = reader->front;

    list.items[list.count++] = (extent_t){.start = heap_span(&reader->history->orders)};
    for (size_t i = 0; i < list.count; i++) {
        extent_t block = list.items[i];

        list.items[i] = (extent_t){start, block.start - smaller_of(start, block.start), 1};
        start = end_of(block);
    }
    return list;
}

static void add_extent(extents_t *list, uint64_t start, uint64_t end)
{
    if (end <= start)
        return;
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (extent_t){start, end - start, 1};
}

/* The heap before the op: up to the break, and then each run of pages. */
static extents_t list_old_heap(history_reader_t *reader, size_t op, uint64_t old_size)
{
    const history_t *history = reader->history;
    pages_t *pages = &reader->pages;
    extents_t list = {0};

    if (!pages->bits)
        *pages = pages_start(&history->orders);
    while (old_size > 0 && reader->mappings_done < history->mappings_of_init)
        pages_apply(pages, history->mappings[reader->mappings_done++]);
    while (reader->mappings_done < history->mapping_count &&
           history->mappings[reader->mappings_done].done < op)
        pages_apply(pages, history->mappings[reader->mappings_done++]);
    if (history->orders.map_end && op > 0)
        old_size = history->heap_sizes[op - 1];
    if (orders_have_break(&history->orders))
        add_extent(&list, 0, old_size - smaller_of(pages->bytes, old_size));
    for (mapping_t run = pages_next_run(pages, 0); run.size;
         run = pages_next_run(pages, run.offset + run.size))
        add_extent(&list, run.offset, run.offset + run.size);
    return list;
}

/* The parts of `list` that lie in the heap. Frees the list. */
static extents_t keep_within(extents_t list, extents_t heap)
{
    extents_t kept = {0};

    for (size_t i = 0, k = 0; i < list.count && k < heap.count;) {
        extent_t item = list.items[i], part = heap.items[k];

        add_extent(&kept, larger_of(item.start, part.start),
                   smaller_of(end_of(item), end_of(part)));
        if (end_of(item) < end_of(part))
            i++;
        else
            k++;
    }
    release(list.items);
    return kept;
}

/* Adds up free blocks that come in order. */
typedef struct {
    uint64_t overhead; /* a piece that is no larger does not count */
    uint64_t total;
    extent_t run, longest_run, largest;
} free_space_t;

static void add_free(free_space_t *space, uint64_t start, uint64_t end)
{
    if (end <= start + space->overhead)
        return;

    extent_t piece = {start, end - start, 1};

    space->total += piece.size;
    if (space->run.size && end_of(space->run) == start) {
        space->run.size += piece.size;
        space->run.blocks++;
    } else {
        space->run = piece;
    }
    if (space->run.size > space->longest_run.size)
        space->longest_run = space->run;
    if (piece.size > space->largest.size)
        space->largest = piece;
}

/* What was free before the op. `left` is the block that it freed, or is empty. */
static free_space_t free_before(extents_t list, extent_t left, uint64_t overhead)
{
    free_space_t space = {.overhead = overhead};

    for (size_t i = 0; i < list.count; i++) {
        uint64_t start = list.items[i].start, end = end_of(list.items[i]);

        add_free(&space, start, smaller_of(end, left.start));
        add_free(&space, larger_of(start, end_of(left)), end);
    }
    return space;
}

/* The block that a realloc left, with the free blocks that follow it. */
static extent_t room_of(extent_t left, extents_t list)
{
    uint64_t end = end_of(left);

    for (size_t i = 0; i < list.count && list.items[i].start <= end; i++)
        end = larger_of(end, end_of(list.items[i]));
    return (extent_t){left.start, end - left.start, 1};
}

/* What one op did. `left` is the block that a realloc gave up, or is empty. */
typedef struct {
    extent_t block, left;
    extents_t old_heap;
    uint64_t old_break;
} move_t;

/* Judges by these free blocks or gaps, each of which may have `overhead` bytes that are not free.
 */
static growth_t choose_reason(growth_t growth, const move_t *move, extents_t list,
                              uint64_t overhead)
{
    list = keep_within(list, move->old_heap);

    uint64_t wanted = growth.needed + overhead;
    free_space_t space = free_before(list, move->left, overhead);
    extent_t room = room_of(move->left, list);
    bool was_last =
        move->left.start < smaller_of(move->old_break, move->block.start) &&
        (end_of(room) >= move->block.start || end_of(room) + END_MARKER >= move->old_break);

    growth.free = space.total;
    growth.evidence = space.largest;
    if (move->left.size && (room.size >= wanted || was_last)) {
        growth.reason = GREW_PAST_OWN_ROOM;
        growth.evidence = room;
    } else if (space.longest_run.size >= wanted && space.longest_run.blocks > 1) {
        growth.reason = GREW_PAST_RUN;
        growth.evidence = space.longest_run;
    } else if (space.largest.size >= wanted) {
        growth.reason = GREW_PAST_FIT;
    } else if (space.total >= wanted) {
        growth.reason = GREW_PAST_SCRAPS;
    }
    release(list.items);
    return growth;
}

/* The gaps count where the free blocks explain nothing, and are not even half of them. */
static growth_t find_reason(growth_t growth, const move_t *move, history_reader_t *reader,
                            size_t op)
{
    growth_t by_holes = choose_reason(growth, move, list_holes(reader, op), 0);

    if (by_holes.reason > GREW_PAST_SCRAPS)
        return by_holes;

    growth_t by_gaps = choose_reason(growth, move, list_gaps(reader, op), UNKNOWN_OVERHEAD);

    if (by_gaps.free <= 2 * by_holes.free)
        return by_holes;
    if (by_gaps.reason == GREW_PAST_FIT)
        by_gaps.reason = GREW_PAST_GAP;
    return by_gaps;
}

static uint64_t bytes_outside(extent_t block, extents_t heap)
{
    uint64_t bytes = block.size;

    for (size_t i = 0; i < heap.count; i++) {
        uint64_t start = larger_of(block.start, heap.items[i].start);
        uint64_t end = smaller_of(end_of(block), end_of(heap.items[i]));

        if (start < end)
            bytes -= end - start;
    }
    return bytes;
}

growth_t growth_explain(history_reader_t *reader, size_t op, uint64_t old_size)
{
    const history_t *history = reader->history;
    const op_t *call = &reader->trace->ops[op];
    growth_t growth = {.reason = GREW_WHEN_FULL, .bytes = history->heap_sizes[op] - old_size};

    assert(history->heap_sizes[op] > old_size);
    growth.unused = growth.bytes;
    if (call->size == 0)
        return growth;

    move_t move = {.block = block_of(reader, op), .old_heap = list_old_heap(reader, op, old_size)};
    bool is_realloc = call->block != NO_BLOCK && reader->trace->ops[call->block].size;

    if (orders_have_break(&history->orders) && move.old_heap.count && !move.old_heap.items[0].start)
        move.old_break = move.old_heap.items[0].size;
    growth.unused -= smaller_of(bytes_outside(move.block, move.old_heap), growth.bytes);
    growth.needed = shape_least_block(reader->shape, call->size);
    if (is_realloc && history->offsets[op] == history->offsets[call->block]) {
        growth.reason = GREW_IN_PLACE;
    } else {
        if (is_realloc)
            move.left = block_of(reader, call->block);
        growth.left = move.left.size;
        growth = find_reason(growth, &move, reader, op);
    }
    release(move.old_heap.items);
    return growth;
}

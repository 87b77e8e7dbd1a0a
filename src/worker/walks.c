/* Looks at the heap's blocks, from inside the allocator's process. */
#include "worker.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../shared/shared.h"

/* ---- One walk ---- */

typedef struct {
    block_t block;
    uint32_t hole; /* a free block's number in the log */
    bool touched;  /* by the op that follows the walk */
} seen_t;

/* All the blocks of one moment, in address order. */
typedef struct {
    seen_t *items;
    size_t count, room;
    bool came_sorted;
} walk_t;

static walk_t latest;

static void note(block_t block)
{
    if (latest.count > mem_heapsize())
        end_pass(END_CHECKER_FAILED); /* the walk goes round in circles */
    if (latest.count == latest.room) {
        latest.room = 2 * latest.room + 64;
        latest.items = needed(realloc(latest.items, latest.room * sizeof *latest.items));
    }
    if (latest.count &&
        block_payload(&latest.items[latest.count - 1].block) >= block_payload(&block))
        latest.came_sorted = false;
    latest.items[latest.count++] = (seen_t){.block = block};
}

/* What mm_walk calls. */
static void visit(void *start, size_t size, void *payload, size_t capacity)
{
    block_t block = {.start = (uintptr_t)start, .size = size, .is_free = !payload, .op = NO_BLOCK};

    if (payload) {
        block.header = (uint32_t)((uintptr_t)payload - (uintptr_t)start);
        block.capacity = capacity;
    }
    note(block);
}

static uint32_t word_at(const char *address)
{
    uint32_t word;

    memcpy(&word, address, sizeof word);
    return word;
}

static void walk_by_format(const format_t *format)
{
    uint64_t end = status->heap_start + heap_size();
    char *payload = (char *)mem_heap_lo() + format->first;

    while (in_heap(payload - format->header, format->header)) {
        block_t block = format_block(format, (uintptr_t)payload, word_at(payload - format->size_at),
                                     word_at(payload - format->use_at));

        if (!format_allows(format, block.size) ||
            !in_heap(payload - format->header, (size_t)block.size))
            return;
        if (block.is_free &&
            block.start + block.size > end) { /* the rest of a region is not yet heap */
            block.size = end - block.start;
            if (block.start < end)
                note(block);
            return;
        }
        note(block);
        payload += block.size;
    }
}

/* ---- Mapped pages, where each live payload is a place to start from ---- */

/* With no flag to go by, it is free unless the caller knows better. Its size is 0 if it is none. */
static block_t block_in_pages(const format_t *format, uint64_t payload)
{
    const char *bytes = (char *)(uintptr_t)payload;
    block_t block = {0};

    if (in_heap(bytes - format->header, format->header))
        block = format_block(format, payload, word_at(bytes - format->size_at), 0);
    if (!format_allows(format, block.size) || !in_heap(bytes - format->header, (size_t)block.size))
        return (block_t){0};
    block.is_free = true;
    return block;
}

/*
 * Notes the blocks from that payload on, but only if they lead exactly to `next_live`, or to the
 * end of a page. Returns the payload at which they stop.
 */
static uint64_t follow_free_blocks(const format_t *format, uint64_t from, uint64_t next_live)
{
    enum { MOST_IN_END_MARKER = 64 };
    size_t count = latest.count;
    uint64_t payload = from;

    for (block_t it; payload < next_live && (it = block_in_pages(format, payload)).size;
         payload += it.size)
        note(it);
    if (payload == next_live ||
        (payload < next_live && -(payload - format->header) % mem_pagesize() <= MOST_IN_END_MARKER))
        return payload;
    latest.count = count;
    return from;
}

/* Each page between may start with a block, where the very first page did. */
static void walk_gap(const format_t *format, uint64_t from, uint64_t next_live)
{
    uint64_t page = mem_pagesize(), offset = format->first % page;

    for (unsigned unmapped = 0; from < next_live && unmapped < 3;) {
        from = follow_free_blocks(format, from, next_live);
        from += 1 + (offset - from - 1) % page;
        unmapped = in_heap((char *)(uintptr_t)from, 1) ? 0 : unmapped + 1;
    }
}

static int by_address(const void *a, const void *b)
{
    uint64_t first = shared.addresses[*(const uint32_t *)a],
             second = shared.addresses[*(const uint32_t *)b];

    return (first > second) - (first < second);
}

static void walk_pages(const format_t *format, const payloads_t *payloads)
{
    uint64_t start = status->heap_start + orders.map_start,
             from = start + format->first % mem_pagesize();
    uint32_t *live = needed(malloc((payloads->live_count + 1) * sizeof *live));
    size_t count = 0;

    for (size_t i = 0; i < payloads->live_count; i++)
        if (shared.addresses[payloads->live[i]] >= start)
            live[count++] = payloads->live[i];
    qsort(live, count, sizeof *live, by_address);
    for (size_t i = 0; i < count; i++) {
        uint64_t payload = shared.addresses[live[i]];
        block_t block = block_in_pages(format, payload);

        walk_gap(format, from, payload);
        from = payload + shared.ops[live[i]].size;
        if (!block.size || block.size - format->header < shared.ops[live[i]].size)
            continue;
        block.is_free = false;
        block.header = format->header;
        block.capacity = block.size - format->header - format->footer_in_use;
        note(block);
        from = payload + block.size;
    }
    walk_gap(format, from, UINT64_MAX);
    latest.came_sorted = false; /* which also charges the budget for the sorting here */
    free(live);
}

/* ---- Any heap ---- */

static bool can_walk(void)
{
    return mm_walk || orders.extras.format.header;
}

static int by_payload(const void *a, const void *b)
{
    uint64_t first = block_payload(&((const seen_t *)a)->block);
    uint64_t second = block_payload(&((const seen_t *)b)->block);

    return (first > second) - (first < second);
}

/* Takes the `latest` walk: by the allocator's mm_walk, or else by the format that was inferred. */
static void walk_heap(void)
{
    assert(can_walk());
    latest.count = 0;
    latest.came_sorted = true;
    status->phase = PHASE_WALK;
    if (mm_walk)
        mm_walk(visit);
    else if (orders_have_break(&orders))
        walk_by_format(&orders.extras.format);
    if (!mm_walk && orders.map_end && mem_state.mapped)
        walk_pages(&orders.extras.format, live_payloads());
    status->phase = PHASE_DRIVER;
    if (!latest.came_sorted)
        qsort(latest.items, latest.count, sizeof *latest.items, by_payload);
}

/* The block in use that has an op's payload, which it then names. NULL if the walk saw none. */
static const block_t *claim_block(uint32_t op)
{
    seen_t wanted = {.block.start = shared.addresses[op]}, *found = NULL;

    if (latest.count)
        found = bsearch(&wanted, latest.items, latest.count, sizeof wanted, by_payload);
    if (!found || found->block.is_free)
        return NULL;
    found->block.op = op;
    return &found->block;
}

static void walk_and_claim_all(const payloads_t *payloads)
{
    walk_heap();
    for (size_t i = 0; i < payloads->live_count; i++)
        claim_block(payloads->live[i]);
}

uint32_t walk_find_unseen(const payloads_t *payloads)
{
    walk_heap();
    for (size_t i = 0; i < payloads->live_count; i++) {
        uint32_t op = payloads->live[i];
        const block_t *block = claim_block(op);

        if (!block || block->capacity < shared.ops[op].size)
            return op;
    }
    return NO_BLOCK;
}

/* ---- The breakdown, and --explain ---- */

/* One that the format does not fit is taken to have the rest of its last page. */
static void add_up_mapped_payloads(const payloads_t *payloads)
{
    for (size_t i = 0; i < payloads->live_count; i++) {
        uint64_t address = shared.addresses[payloads->live[i]];
        uint64_t size = shared.ops[payloads->live[i]].size;

        if (address - status->heap_start >= orders.map_start && !claim_block(payloads->live[i]))
            status->walked_capacity += size + -(address + size) % mem_pagesize();
    }
}

/* A block that the allocator holds on to after its free is free space all the same. */
void walk_add_up(const payloads_t *payloads)
{
    if (!can_walk())
        return;
    walk_and_claim_all(payloads);
    for (const seen_t *it = latest.items; it < latest.items + latest.count; it++) {
        if (it->block.op != NO_BLOCK)
            status->walked_capacity += it->block.capacity;
        else
            status->walked_free += it->block.size;
    }
    if (!mm_walk && orders.map_end)
        add_up_mapped_payloads(payloads);
}

static void print_block(const block_t *block)
{
    bool is_live = block->op != NO_BLOCK, has_flag = mm_walk || orders.extras.format.use_mask;
    bool in_use = has_flag ? !block->is_free : is_live;
    uint64_t asked = is_live ? shared.ops[block->op].size : 0;

    printf("0x%" PRIx64 ": %" PRIu64 " bytes, %s", block->start - status->heap_start, block->size,
           in_use ? "in use" : "free");
    if (is_live && !mm_walk && asked <= block->capacity)
        printf(": %" PRIu64 " of tags, %" PRIu64 " of payload, %" PRIu64 " of padding",
               block->size - block->capacity, asked, block->capacity - asked);
    putchar('\n');
}

void walk_print(const payloads_t *payloads)
{
    fputs(END_OF_OP, stdout);
    if (mm_explain_heap) {
        status->phase = PHASE_WALK;
        mm_explain_heap();
    } else if (can_walk()) {
        walk_and_claim_all(payloads);
        for (size_t i = 0; i < latest.count; i++)
            print_block(&latest.items[i].block);
        if (!latest.count)
            puts("A walk of the heap finds no blocks.");
    } else {
        puts("To show its heap, an allocator needs mm_explain_heap or mm_walk; see mm.h.");
    }
}

/* ---- For gdb ---- */

/* The allocator may be in the middle of a call, which must go on as if nothing had happened. */
static bool walk_for_debugger(void)
{
    uint32_t phase = status->phase;

    if (!can_walk()) {
        puts("The blocks' layout could not be inferred. An mm_walk would tell it; see mm.h.");
        return false;
    }
    walk_and_claim_all(live_payloads());
    status->phase = phase;
    return true;
}

static uint64_t offset_of(uint64_t address)
{
    return address - status->heap_start;
}

static void show_one(const block_t *block)
{
    fputs("heap+", stdout);
    print_block(block);
}

void show_heap(void)
{
    uint64_t end = 0;

    if (!walk_for_debugger())
        return;
    for (const seen_t *it = latest.items; it < latest.items + latest.count; it++) {
        show_one(&it->block);
        end = offset_of(it->block.start + it->block.size);
    }
    if (latest.count == 0)
        printf("The heap has %" PRIu64 " bytes, and no block.\n", heap_size());
    else if (!orders.region)
        printf("The last of these ends at heap+0x%" PRIx64 ", and the heap at heap+0x%" PRIx64
               ".\n",
               end, heap_size());
}

static const block_t *block_holding(uint64_t address)
{
    for (const seen_t *it = latest.items; it < latest.items + latest.count; it++)
        if (address - it->block.start < it->block.size)
            return &it->block;
    return NULL;
}

uintptr_t address_spelt(const char *text)
{
    if (strncmp(text, "heap+", strlen("heap+")) != 0)
        return 0;
    return (uintptr_t)(status->heap_start + strtoull(text + strlen("heap+"), NULL, 0));
}

/* A word is as wide as a pointer if the block's headers are, and otherwise has 4 bytes. */
static void show_words(const block_t *block)
{
    enum { FIRST_BYTES = 24, LAST_BYTES = 8 };
    size_t width = (block->start | block->size) % sizeof(void *) ? 4 : sizeof(void *);

    for (uint64_t at = 0; at + width <= block->size; at += width) {
        uint64_t word = 0;

        if (at == FIRST_BYTES && block->size > FIRST_BYTES + LAST_BYTES) {
            puts("  ...");
            at = block->size - LAST_BYTES;
        }
        memcpy(&word, (char *)(uintptr_t)(block->start + at), width);
        printf("  heap+0x%-6" PRIx64 " 0x%0*" PRIx64 "\n", offset_of(block->start + at),
               (int)(2 * width), word);
    }
}

void show_block(uintptr_t address)
{
    if (!walk_for_debugger())
        return;

    const block_t *block = block_holding(address);

    if (!block) {
        puts("No block that `heap` shows holds that address.");
        return;
    }
    show_one(block);
    if (block->op != NO_BLOCK)
        printf("  Its payload is at heap+0x%" PRIx64 ", from op %" PRIu32 ".\n",
               offset_of(block_payload(block)), block->op + 1);
    show_words(block);
}

/* The block whose payload a word names, or NULL. Only the inferred layout says where that is. */
static const block_t *block_named_by(uintptr_t word)
{
    uint64_t value = 0;

    memcpy(&value, (char *)word, (size_t)orders.extras.link_width);

    uint64_t payload = value + orders.extras.link_bias +
                       (orders.extras.links_are_offsets ? status->heap_start : 0);
    const block_t *block = value ? block_holding(payload) : NULL;

    return block && block->start + orders.extras.format.header == payload ? block : NULL;
}

/* Whether the word is one of the globals, or in the heap below its first block. */
static bool may_be_head(uintptr_t word)
{
    for (const span_t *it = GLOBALS; it < GLOBALS + GLOBAL_SPANS; it++)
        if (word >= (uintptr_t)it->start && word + orders.extras.link_width <= (uintptr_t)it->end)
            return true;
    return latest.count && word >= status->heap_start &&
           word + orders.extras.link_width <= latest.items[0].block.start;
}

uintptr_t next_head(uintptr_t word)
{
    uintptr_t starts[] = {(uintptr_t)GLOBALS[0].start, (uintptr_t)GLOBALS[1].start,
                          (uintptr_t)status->heap_start};
    uintptr_t width = (uintptr_t)orders.extras.link_width;

    if (!orders.extras.link_count) {
        puts("No links between free blocks could be inferred. `heap` shows the free blocks.");
        return 0;
    }
    if (!word && !walk_for_debugger())
        return 0;
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++) {
        for (uintptr_t it = starts[i] + -starts[i] % width; may_be_head(it); it += width) {
            const block_t *block = it > word ? block_named_by(it) : NULL;

            if (block && block->op == NO_BLOCK)
                return it;
        }
    }
    if (!word)
        puts("Nothing leads to a free block.");
    return 0;
}

/* Follows one link from block to block, and prints them if asked to. Returns how many it met. */
static size_t follow_link(const block_t *first, int64_t link_at, bool prints)
{
    size_t count = 0;

    for (const block_t *block = first; block && (count == 0 || block != first); count++) {
        if (count == latest.count) {
            fputs(prints ? " -> ... in a cycle" : "", stdout);
            break;
        }
        if (prints)
            printf("\n  -> heap+0x%" PRIx64 ": %" PRIu64 " bytes%s", offset_of(block->start),
                   block->size, block->op == NO_BLOCK ? "" : ", IN USE");
        block = block_named_by(
            (uintptr_t)(block->start + orders.extras.format.header + (uint64_t)link_at));
    }
    return count;
}

/* Of two links, the one that leads further from the head is taken for `next`. */
void show_list(uintptr_t head)
{
    const block_t *first = block_named_by(head);
    const int64_t *at = orders.extras.link_at;
    bool is_second = orders.extras.link_count > 1 &&
                     follow_link(first, at[1], false) > follow_link(first, at[0], false);

    follow_link(first, at[is_second], true);
    putchar('\n');
}

/* ---- Walks all along a pass ---- */

/*
 * Follows the heap by walking it, for `view` and `profile`: the block around each payload, and
 * the life of each free one. It walks after every op if it can afford to. Otherwise it walks
 * evenly, and when the heap has grown by a hundredth.
 */

static walk_t previous;
static uint64_t outlined, next_walk;       /* ops */
static uint64_t largest_heap, walked_heap; /* bytes: so far, and at the last walk for growth */

/* The op after an even walk is a sample, which stands for all those up to the next. */
static uint64_t sample_weight, blocks_touched;

/* Logs the block of each payload that has been allocated since the last walk, and is still live. */
static void log_new_blocks(uint64_t done, const payloads_t *payloads)
{
    for (; outlined < done; outlined++) {
        const block_t *block = NULL;

        if (payloads_is_live(payloads, (uint32_t)outlined))
            block = claim_block((uint32_t)outlined);
        if (block)
            shared.blocks[outlined] = *block;
    }
}

static void close_hole(const seen_t *hole, uint32_t done)
{
    if (hole->block.is_free && hole->hole < orders.extras.hole_limit)
        shared.holes[hole->hole].until = done;
}

static void open_hole(seen_t *hole, uint32_t done)
{
    hole->hole = (uint32_t)status->hole_count;
    hole->block.from = done;
    hole->block.until = UINT32_MAX;
    if (status->hole_count < orders.extras.hole_limit)
        shared.holes[status->hole_count++] = hole->block;
}

static bool is_same_hole(const block_t *a, const block_t *b)
{
    return a->is_free && b->is_free && a->start == b->start && a->size == b->size;
}

/* Both walks are in order, so one sweep finds the free blocks that came and those that went. */
static void log_holes(uint32_t done)
{
    size_t old = 0;

    for (seen_t *now = latest.items; now < latest.items + latest.count; now++) {
        bool is_new = now->block.is_free;

        for (; old < previous.count && by_payload(&previous.items[old], now) <= 0; old++) {
            if (is_same_hole(&previous.items[old].block, &now->block)) {
                now->hole = previous.items[old].hole;
                is_new = false;
            } else {
                close_hole(&previous.items[old], done);
            }
        }
        if (is_new)
            open_hole(now, done);
    }
    for (; old < previous.count; old++)
        close_hole(&previous.items[old], done);
}

static void walk(uint64_t ops_done, const payloads_t *payloads)
{
    walk_t spare = previous;

    previous = latest;
    latest = spare;
    walk_heap();
    log_new_blocks(ops_done, payloads);
    log_holes((uint32_t)ops_done);
    if (ops_done > 0) {
        shared.walked[ops_done - 1] = true;
        status->walks++;
    }
}

/* An allocator that has no heap yet may not be ready for a walk. */
void map_after_init(const payloads_t *payloads)
{
    if (orders.extras.map_from == 0 && status->size_after_init > 0)
        walk(0, payloads);
}

/* The ops that must pass before another walk as dear as the last, to keep within the budget. */
static uint64_t ops_to_skip(void)
{
    enum { COST_OF_SORTING = 8, JITTER = 7 }; /* without jitter, a periodic trace could fool us */
    uint64_t visits = latest.count;

    if (!latest.came_sorted)
        visits *= COST_OF_SORTING;

    uint64_t ops = visits * (orders.length - orders.extras.map_from) / orders.extras.walk_budget;

    return ops ? ops + status->walks % JITTER : 0;
}

static bool has_grown_enough(void)
{
    uint64_t size = heap_size();

    if (size <= largest_heap)
        return false;
    largest_heap = size;
    if (size <= walked_heap + walked_heap / 100)
        return false;
    walked_heap = size;
    return true;
}

static int compare_with_extent(const void *address, const void *item)
{
    const block_t *block = &((const seen_t *)item)->block;

    if ((uintptr_t)address < block->start)
        return -1;
    return (uintptr_t)address - block->start >= block->size;
}

void map_note_access(const void *address)
{
    if (!sample_weight || !address || !latest.count || status->phase != PHASE_CALL)
        return;

    seen_t *seen = bsearch(address, latest.items, latest.count, sizeof *seen, compare_with_extent);

    if (seen && !seen->touched) {
        seen->touched = true;
        blocks_touched++;
    }
}

static void end_sample(const op_t *op)
{
    volatile visits_t *visits = op->kind == OP_FREE ? &status->free_visits : &status->malloc_visits;

    if (op->kind != OP_REALLOC) {
        visits->calls += sample_weight;
        visits->blocks += sample_weight * blocks_touched;
    }
    sample_weight = blocks_touched = 0;
}

void map_after(uint64_t ops_done, const payloads_t *payloads)
{
    bool has_grown = has_grown_enough(), is_due = ops_done >= next_walk;

    end_sample(&shared.ops[ops_done - 1]);
    if (ops_done < orders.extras.map_from)
        return;
    if (is_due || has_grown || ops_done == orders.extras.map_at || ops_done == orders.length)
        walk(ops_done, payloads);
    if (is_due) {
        sample_weight = 1 + ops_to_skip();
        next_walk = ops_done + sample_weight;
    }
}

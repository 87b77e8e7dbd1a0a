/* Looks at the heap's blocks, from inside the allocator's process. */
#include "worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../shared/shared.h"

/* ---- One walk ---- */

/* Walks the heap with the allocator's mm_walk, or else by the format that was inferred. */

typedef void visitor_t(void *block, size_t size, void *payload, size_t capacity);

static const payloads_t *sorted; /* its live blocks are in address order */

static uint32_t word_at(const char *address)
{
    uint32_t word;

    memcpy(&word, address, sizeof word);
    return word;
}

/* With no flag to read, every block passes for one in use. */
static void walk_by_format(const format_t *format, visitor_t *visit)
{
    char *payload = (char *)mem_heap_lo() + format->first;

    while (in_heap(payload - format->header, format->header)) {
        size_t size = (size_t)format_size(format, word_at(payload - format->size_at));
        bool in_use = (word_at(payload - format->use_at) & format->use_mask) == format->in_use;

        if (size <= format->header || !in_heap(payload - format->header, size))
            return;

        uint64_t start = (uint64_t)(payload - format->header - (char *)mem_heap_lo());

        if (!in_use && start + size > heap_size()) { /* the rest of a region is not yet heap */
            if (start < heap_size())
                visit(payload - format->header, (size_t)(heap_size() - start), NULL, 0);
            return;
        }
        visit(payload - format->header, size, in_use ? payload : NULL,
              size - format->header - format->footer_in_use);
        payload += size;
    }
}

static bool can_walk(void)
{
    return mm_walk || orders.extras.format.header;
}

/* As mm_walk does. The allocator must have that, or the orders a format. */
static void walk_heap(visitor_t *visit)
{
    status->phase = PHASE_WALK;
    if (mm_walk)
        mm_walk(visit);
    else
        walk_by_format(&orders.extras.format, visit);
}

static int compare_with_block(const void *payload, const void *block)
{
    uintptr_t wanted = (uintptr_t)payload;
    uintptr_t found = (uintptr_t)payload_of(*(const uint32_t *)block);

    return (wanted > found) - (wanted < found);
}

static int compare_blocks(const void *a, const void *b)
{
    return compare_with_block(payload_of(*(const uint32_t *)a), b);
}

static void sort_live(payloads_t *payloads)
{
    qsort(payloads->live, payloads->live_count, sizeof *payloads->live, compare_blocks);
    sorted = payloads;
}

/* The live block with that payload, or NULL. */
static const uint32_t *find_live(const void *payload)
{
    return bsearch(payload, sorted->live, sorted->live_count, sizeof *sorted->live,
                   compare_with_block);
}

/* A block that the allocator holds on to after its free is free space all the same. */
static void add_up_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)block;
    if (payload && find_live(payload))
        status->walked_capacity += capacity;
    else
        status->walked_free += size;
}

/* A format tells nothing of these, so each is taken to have the rest of its last page. */
static void add_up_mapped_payloads(void)
{
    for (size_t i = 0; i < sorted->live_count; i++) {
        uint64_t address = shared.addresses[sorted->live[i]],
                 size = shared.ops[sorted->live[i]].size;

        if (address - status->heap_start >= orders.map_start)
            status->walked_capacity += size + -(address + size) % mem_pagesize();
    }
}

void walk_add_up(payloads_t *payloads)
{
    if (!can_walk())
        return;
    sort_live(payloads);
    walk_heap(add_up_block);
    if (!mm_walk && orders.map_end)
        add_up_mapped_payloads();
}

static void print_block(void *block, size_t size, void *payload, size_t capacity)
{
    const uint32_t *live = payload ? find_live(payload) : NULL;
    size_t asked = live ? (size_t)shared.ops[*live].size : 0;
    bool has_flag = mm_walk || orders.extras.format.use_mask;
    bool in_use = has_flag ? payload != NULL : live != NULL;

    printf("0x%zx: %zu bytes, %s", (size_t)((char *)block - (char *)mem_heap_lo()), size,
           in_use ? "in use" : "free");
    if (live && !mm_walk && asked <= capacity)
        printf(": %zu of tags, %zu of payload, %zu of padding", size - capacity, asked,
               capacity - asked);
    putchar('\n');
}

void walk_print(payloads_t *payloads)
{
    sort_live(payloads);
    fputs(END_OF_OP, stdout);
    status->phase = PHASE_WALK;
    if (mm_explain_heap)
        mm_explain_heap();
    else if (can_walk())
        walk_heap(print_block);
    else
        puts("To show its heap, an allocator needs mm_explain_heap or mm_walk; see mm.h.");
}

/* ---- Walks all along a pass ---- */

/*
 * Follows the heap by walking it, for `view` and `profile`: the outline of each block in use, and
 * the life of each free one. It walks after every op if it can afford to. Otherwise it walks
 * evenly, and when the heap has grown by a hundredth.
 */

typedef struct {
    uint64_t key;  /* the payload's address, or a free block's own */
    uint32_t hole; /* a free block's number in the log */
    outline_t outline;
    bool touched; /* by the op that follows the walk */
} seen_t;

typedef struct {
    seen_t *items;
    size_t count, room;
    bool sorted;
} sightings_t;

static sightings_t in_use, free_now, free_before;
static uint64_t outlined, next_walk;       /* ops */
static uint64_t largest_heap, walked_heap; /* bytes: so far, and at the last walk for growth */

/* The op after an even walk is a sample, which stands for all those up to the next. */
static uint64_t sample_weight, blocks_touched;

static void note(sightings_t *list, seen_t seen)
{
    if (list->count > mem_heapsize())
        end_pass(END_CHECKER_FAILED); /* the walk goes round in circles */
    if (list->count == list->room) {
        list->room = 2 * list->room + 64;
        list->items = needed(realloc(list->items, list->room * sizeof seen));
    }
    if (list->count == 0)
        list->sorted = true;
    else if (list->items[list->count - 1].key >= seen.key)
        list->sorted = false;
    list->items[list->count++] = seen;
}

static void visit(void *block, size_t size, void *payload, size_t capacity)
{
    outline_t outline = {.capacity = (uint32_t)capacity, .size = (uint32_t)size};

    if (payload) {
        outline.header = (uint32_t)((uintptr_t)payload - (uintptr_t)block);
        note(&in_use, (seen_t){.key = (uintptr_t)payload, .outline = outline});
    } else {
        note(&free_now, (seen_t){.key = (uintptr_t)block, .outline = outline});
    }
}

static int by_key(const void *a, const void *b)
{
    uint64_t first = ((const seen_t *)a)->key, second = ((const seen_t *)b)->key;

    return (first > second) - (first < second);
}

static void sort(sightings_t *list)
{
    if (list->count && !list->sorted)
        qsort(list->items, list->count, sizeof(seen_t), by_key);
}

/* Logs the outline of each block that has been allocated since the last walk, and is still live. */
static void outline_new_blocks(uint64_t done, const payloads_t *payloads)
{
    for (; outlined < done && in_use.count; outlined++) {
        if (!payloads_is_live(payloads, (uint32_t)outlined))
            continue;

        seen_t wanted = {.key = shared.addresses[outlined]};
        const seen_t *found = bsearch(&wanted, in_use.items, in_use.count, sizeof wanted, by_key);

        if (found)
            shared.outlines[outlined] = found->outline;
    }
}

static void close_hole(const seen_t *hole, uint32_t done)
{
    if (hole->hole < orders.extras.hole_limit)
        shared.holes[hole->hole].until = done;
}

static void open_hole(seen_t *hole, uint32_t done)
{
    hole->hole = (uint32_t)status->hole_count;
    if (status->hole_count < orders.extras.hole_limit)
        shared.holes[status->hole_count++] =
            (hole_t){hole->key - status->heap_start, hole->outline.size, done, UINT32_MAX};
}

/* Both lists are sorted, so one sweep finds the free blocks that came and those that went. */
static void log_holes(uint32_t done)
{
    size_t old = 0;

    for (size_t i = 0; i < free_now.count; i++) {
        seen_t *now = &free_now.items[i];
        bool is_new = true;

        for (; old < free_before.count && free_before.items[old].key <= now->key; old++) {
            const seen_t *before = &free_before.items[old];

            if (before->key == now->key && before->outline.size == now->outline.size) {
                now->hole = before->hole;
                is_new = false;
            } else {
                close_hole(before, done);
            }
        }
        if (is_new)
            open_hole(now, done);
    }
    for (; old < free_before.count; old++)
        close_hole(&free_before.items[old], done);
}

static void walk(uint64_t ops_done, const payloads_t *payloads)
{
    sightings_t spare = free_before;

    free_before = free_now;
    free_now = spare;
    free_now.count = in_use.count = 0;
    walk_heap(visit);
    sort(&in_use);
    sort(&free_now);
    status->phase = PHASE_DRIVER;
    outline_new_blocks(ops_done, payloads);
    log_holes((uint32_t)ops_done);
    if (ops_done > 0) {
        shared.outlines[ops_done - 1].walked = true;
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
    uint64_t visits = in_use.count + free_now.count;

    if (!in_use.sorted || !free_now.sorted)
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
    const seen_t *block = item;
    uint64_t start = block->key - block->outline.header;

    if ((uintptr_t)address < start)
        return -1;
    return (uintptr_t)address - start >= block->outline.size;
}

static void touch(const sightings_t *list, const void *address)
{
    if (!list->count)
        return;

    seen_t *block = bsearch(address, list->items, list->count, sizeof *block, compare_with_extent);

    if (block && !block->touched) {
        block->touched = true;
        blocks_touched++;
    }
}

void map_note_access(const void *address)
{
    if (!sample_weight || !address || status->phase != PHASE_CALL)
        return;
    touch(&in_use, address);
    touch(&free_now, address);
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

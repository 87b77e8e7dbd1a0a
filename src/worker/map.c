/*
 * Follows the heap through mm_walk, for `mdriver view`: the outline of each block in use, and the
 * life of each free one. It walks after every op if it can afford to, and otherwise evenly.
 */
#include <errno.h>
#include <stdlib.h>

#include "worker.h"

enum { VISIT_BUDGET = 200000000 }; /* about two seconds */

typedef struct {
    uint64_t key;  /* the payload's address, or a free block's own */
    uint32_t hole; /* a free block's number in the log */
    outline_t outline;
} seen_t;

typedef struct {
    seen_t *items;
    size_t count, room;
    bool sorted;
} sightings_t;

static sightings_t in_use, free_now, free_before;
static uint64_t outlined, next_walk; /* ops */

static void note(sightings_t *list, seen_t seen)
{
    if (list->count > mem_heapsize())
        end_pass(END_CHECKER_FAILED); /* the walk goes round in circles */
    if (list->count == list->room &&
        !(list->items = realloc(list->items, (list->room = 2 * list->room + 64) * sizeof seen))) {
        status->code = ENOMEM;
        end_pass(END_SYSTEM);
    }
    list->sorted = !list->count || (list->sorted && list->items[list->count - 1].key < seen.key);
    list->items[list->count++] = seen;
}

static void visit(void *block, size_t size, void *payload, size_t capacity)
{
    outline_t outline = {(uint32_t)((uintptr_t)payload - (uintptr_t)block), (uint32_t)capacity,
                         (uint32_t)size};

    note(payload ? &in_use : &free_now,
         (seen_t){(uintptr_t)(payload ? payload : block), 0, outline});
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

static void outline_new_blocks(uint64_t done, outline_t *outlines)
{
    for (; outlined < done && in_use.count; outlined++) {
        const seen_t *found = block_is_live((uint32_t)outlined)
                                  ? bsearch(&(seen_t){.key = addresses[outlined]}, in_use.items,
                                            in_use.count, sizeof(seen_t), by_key)
                                  : NULL;

        if (found)
            outlines[outlined] = found->outline;
    }
}

/* Both lists are sorted, so one sweep finds the free blocks that came and those that went. */
static void log_holes(uint32_t done, hole_t *holes)
{
    size_t old = 0;

    for (size_t i = 0; i <= free_now.count; i++) {
        seen_t *now = i < free_now.count ? &free_now.items[i] : NULL;
        const seen_t *same = NULL;

        for (; old < free_before.count && (!now || free_before.items[old].key <= now->key); old++) {
            const seen_t *before = &free_before.items[old];

            if (now && before->key == now->key && before->outline.size == now->outline.size)
                same = before;
            else if (before->hole < job.hole_limit)
                holes[before->hole].until = done;
        }
        if (now)
            now->hole = same ? same->hole : (uint32_t)status->hole_count;
        if (now && !same && status->hole_count < job.hole_limit)
            holes[status->hole_count++] =
                (hole_t){now->key - status->heap_start, now->outline.size, done, UINT32_MAX};
    }
}

void map_after(uint64_t done)
{
    layout_t layout = shared_layout(&job);
    char *shared = (char *)addresses - layout.addresses;
    sightings_t spare = free_before;

    if (done < job.map_from || (done < next_walk && done < job.op_count))
        return;
    free_before = free_now;
    free_now = spare;
    free_now.count = in_use.count = 0;
    status->phase = PHASE_WALK;
    mm_walk(visit);
    sort(&in_use);
    sort(&free_now);
    status->phase = PHASE_DRIVER;
    outline_new_blocks(done, (void *)(shared + layout.outlines));
    log_holes((uint32_t)done, (void *)(shared + layout.holes));
    status->walks++;

    uint64_t visits = (in_use.count + free_now.count) * (in_use.sorted && free_now.sorted ? 1 : 8);

    next_walk = done + 1 + visits * (job.op_count - job.map_from) / VISIT_BUDGET;
}

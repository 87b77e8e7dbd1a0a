/* ---- The checker, and the walk ---- */
#pragma once

#include "room.h"

/* The end of what is left of a run at that place, or the place itself. */
static size_t after_runs(size_t place)
{
    for (size_t i = 0; i < 4; i++)
        if (place == runs[i % 2].start)
            place = runs[i % 2].end;
    return place;
}

static bool is_place(size_t place)
{
    return place >= ORIGIN && place < heap.top && place % GRAIN == 0;
}

static bool check_slab(size_t page, size_t *open_count)
{
    const slab_t *slab = slab_of(page);
    size_t size_class = slot_class_at(page), count = 0;

    if (!holds(page % PAGE == 0 && size_of(page) == PAGE && size_class % 2 && size_class > 1 &&
                   size_class < SLOT_CLASSES,
               "a slab is one page", at(page)))
        return false;
    for (size_t slot = slab->first_idle; slot; slot = *word_at(slot))
        if (!holds(slot / PAGE == page / PAGE && slot % PAGE % capacity_of_class(size_class) == 0 &&
                       ++count < slots_in_slab(size_class),
                   "a slab lists some of its own slots", at(page)))
            return false;
    *open_count += count > 0;
    return holds(count == slab->idle, "a slab has counted its idle slots", at(page));
}

static bool check_blocks(size_t *hole_count, size_t *open_count)
{
    bool is_hole_below = false;

    for (size_t block = after_runs(ORIGIN), size; block < heap.top;
         block = after_runs(block + size)) {
        bool is_hole = *tag_of(block) & HOLE;

        size = is_hole ? hole_size(block) : size_of(block);
        if (!holds(size > 0 && size % GRAIN == 0 && size <= heap.top - block &&
                       !(*tag_of(block) & DOOMED),
                   "a block ends by the top", at(block)) ||
            !holds(is_hole_below == ((*tag_of(block) & HOLE_BELOW) != 0) &&
                       !(is_hole && is_hole_below),
                   "a block knows of the hole below it, and is no hole itself", at(block)))
            return false;
        if (is_hole &&
            !holds(*footer_below(block + size) == size && class_of(block) == bin_for(size),
                   "a hole has its footer and its bin", at(block)))
            return false;
        if (!is_hole && slot_class_at(block) && !check_slab(block, open_count))
            return false;
        *hole_count += is_hole && size > DUST;
        is_hole_below = is_hole;
    }
    return holds(!is_hole_below, "no hole touches the top", at(heap.top));
}

static bool check_bins(size_t hole_count)
{
    for (size_t bin = 0; bin < BINS; bin++) {
        size_t last = 0;

        for (size_t hole = heap.bins[bin]; hole; last = hole, hole = hole_at(hole)->next)
            if (!holds(is_place(hole) && hole_count-- > 0 &&
                           *tag_of(hole) == (bin << FLAG_BITS | HOLE) &&
                           hole_at(hole)->previous == last,
                       "a bin links its own holes, both ways", at(last)))
                return false;
        if (!holds((heap.full_bins[bin / 64] >> bin % 64 & 1) == (last != 0),
                   "a bin's bit says if it has holes", at(last)))
            return false;
    }
    return holds(hole_count == 0, "every hole is in a bin", at(0));
}

static bool is_idle_of_class(size_t block, size_t size_class)
{
    if (!is_place(block))
        return false;
    if (slot_class_at(block))
        return slot_class_at(block) == size_class;
    return class_of(block) == size_class && !(*tag_of(block) & HOLE);
}

static bool check_lists(size_t open_count)
{
    size_t idle = 0;

    if (!holds(!heap.held || is_idle_of_class(heap.held, heap.held_class),
               "the held block is in use", at(heap.held)))
        return false;

    for (size_t size_class = 1; size_class < LISTS; size_class++)
        for (size_t block = heap.quick[size_class]; block; block = *word_at(block))
            if (!holds(is_idle_of_class(block, size_class) && block != heap.held &&
                           (idle += size_class * (GRAIN / 2)) <= idle_bytes(),
                       "a quick list has blocks of its class, each once", at(block)))
                return false;
    for (size_t size_class = 0; size_class < SLOT_CLASSES; size_class++)
        for (size_t it = heap.open_slabs[size_class]; it; it = ((slab_t *)at(it))->next)
            if (!holds(it < heap.top && slot_class_at(it) == size_class && open_count-- > 0,
                       "an open slab is on its class's list", at(it)))
                return false;
    return holds(idle == idle_bytes() && open_count == 0,
                 "every idle block and open slab is listed", at(0));
}

bool mm_checkheap(int line)
{
    size_t hole_count = 0, open_count = 0;

    (void)line;
    return holds(heap.top <= heap.end && (char *)at(heap.end) == heap_end() &&
                     hole_at(0)->size == 0,
                 "the top is in the heap", at(heap.top)) &&
           check_blocks(&hole_count, &open_count) && check_bins(hole_count) &&
           check_lists(open_count);
}

/* An idle block or slot is shown as in use. The driver knows that it holds no live payload. */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (size_t block = after_runs(ORIGIN), size; block < heap.top;
         block = after_runs(block + size)) {
        bool is_hole = *tag_of(block) & HOLE;
        size_t size_class = is_hole ? 0 : slot_class_at(block),
               step = capacity_of_class(size_class);

        size = is_hole ? hole_size(block) : size_of(block);
        if (is_hole)
            visit(tag_of(block), size, NULL, 0);
        else if (size_class)
            for (size_t i = 0; i < slots_in_slab(size_class); i++)
                visit(at(block + i * step), step, at(block + i * step), step);
        else if (at(block + prefix_of(size)) != heap.page_map)
            visit(tag_of(block), size, at(block + prefix_of(size)),
                  size - prefix_of(size) - sizeof(tag_t));
    }
    for (const run_t *run = runs; run < runs + 2; run++)
        if (run->start < run->end)
            visit(tag_of(run->start), run->end - run->start, NULL, 0);
    if (heap.top < heap.end)
        visit(tag_of(heap.top), heap.end - heap.top, NULL, 0);
}

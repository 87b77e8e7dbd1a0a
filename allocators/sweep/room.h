/*
 * ---- Finding room: a hole, or the top, or a sweep, or more heap, in that order ----
 *
 *     before   | in use | idle | idle | idle | hole | in use | idle | in use |
 *     after    | in use | hole                      | in use | hole | in use |
 *
 * An idle block is one on a quick list. It looks in use to its neighbours. A sweep takes a batch of
 * them off the lists, and frees each row of neighbours as one.
 */
#pragma once

#include "slabs.h"

/* A SHARE of n is one nth of the heap. The first is the knob: more is tighter, and slower. */
#define IDLE_SHARE 32    /* a sweep is due, if the heap must grow, when this share is idle, */
#define IDLE_LEAST 512   /* plus this many bytes; */
#define BIG_LEAST 2048   /* or when the request is for twice that share, plus this many */
#define GROWTH_SHARE 256 /* the least that the heap grows by */

/* These bound the work of one call. If so many blocks make no room, the heap grows after all. */
#define BATCH 4096
#define MOST_BATCHES 2

/* While a sweep runs: the block is doomed, and so is the one below it. */
enum { FOLLOWS = HOLE };

INLINE size_t idle_bytes(void)
{
    return heap.idle * (GRAIN / 2);
}

/*
 * Each push is delayed by one free, so that its store need not wait for a tag to be loaded: this
 * holds the block, and lists the one that was held before. If none was, place 0 goes on list 0,
 * which nothing reads.
 */
INLINE void hold(size_t block, size_t size_class)
{
    size_t last = heap.held, its_class = heap.held_class;

    *word_at(last) = heap.quick[its_class];
    heap.quick[its_class] = (uint32_t)last;
    heap.held = (uint32_t)block;
    heap.held_class = (uint32_t)size_class;
    heap.idle += its_class;
}

INLINE void list_held(void)
{
    hold(0, 0);
}

INLINE void end_run(run_t *run)
{
    if (run->start < run->end)
        release_upward(run->start, run->end);
    *run = (run_t){0, 0};
}

/* Takes up to a batch off the lists, the largest first. Returns how many of them are not slots. */
INLINE size_t doom(uint32_t doomed[BATCH])
{
    size_t count = 0, left = BATCH;

    for (size_t size_class = LISTS - 1; idle_bytes() && left; size_class--) {
        size_t block = heap.quick[size_class], left_before = left;
        if (!block)
            continue;
        if (size_class % 2) {
            for (size_t next, slots = slots_in_slab(size_class); block && left;
                 block = next, left--) {
                next = *word_at(block);
                slot_release(block, size_class, slots);
            }
        }
        for (; block && left; block = *word_at(block), left--) {
            *tag_of(block) |= DOOMED;
            doomed[count++] = (uint32_t)block;
        }
        heap.quick[size_class] = (uint32_t)block;
        heap.idle -= (left_before - left) * size_class;
    }
    return count;
}

OUT_OF_LINE void sweep(void)
{
    uint32_t doomed[BATCH];
    size_t rows = 0;

    list_held();
    end_run(&runs[0]);
    end_run(&runs[1]);

    size_t count = doom(doomed);

    MM_EXPLAIN("swept %zu blocks", count);
    *tag_of(heap.top) = 0;
    for (size_t i = 0; i < count; i++) {
        tag_t *above = tag_of(doomed[i] + size_of_class(class_of(doomed[i])));

        *above |= *above & DOOMED ? FOLLOWS : 0;
    }
    for (size_t i = 0; i < count; i++) {
        doomed[rows] = doomed[i];
        rows += !(*tag_of(doomed[i]) & FOLLOWS);
    }
    for (size_t i = 0; i < smaller(rows, count); i++) {
        size_t end = doomed[i];

        do
            end += size_of_class(class_of(end));
        while (*tag_of(end) & DOOMED);
        release(doomed[i], end);
    }
}

INLINE bool top_has_room(size_t size)
{
    return size <= heap.end - heap.top;
}

/* Sweeps until there is room. Returns a hole, or 0 if the top is the place. */
OUT_OF_LINE size_t sweep_for(size_t size, size_t most_batches)
{
    size_t hole;

    do {
        sweep();
        hole = find_hole(size);
    } while (!hole && !top_has_room(size) && idle_bytes() && --most_batches);
    return hole;
}

/* Makes the heap reach this far, and a little further if it can. */
INLINE bool grow_to(size_t end)
{
    size_t ample = heap.end + heap.end / GROWTH_SHARE / GRAIN * GRAIN;

    if (end <= heap.end)
        return true;
    if (ample > end && ample <= LARGEST && mem_sbrk((int)(ample - heap.end)) != (void *)-1)
        end = ample;
    else if (end > LARGEST || mem_sbrk((int)(end - heap.end)) == (void *)-1)
        return false;
    MM_EXPLAIN("grew the heap by %zu bytes", end - heap.end);
    heap.end = end;
    return true;
}

/* The newest slab of each class is about half idle, and no sweep would free it. */
INLINE bool sweep_is_due(size_t size)
{
    size_t share = heap.end / IDLE_SHARE;

    return idle_bytes() > share + IDLE_LEAST + PAGE / 2 * heap.slot_classes ||
           size > 2 * share + BIG_LEAST;
}

/* A hole of at least `size` bytes, if need be after a sweep; or 0, which stands for the top. */
INLINE size_t find_room(size_t size)
{
    size_t hole = find_hole(size);

    if (!hole && !top_has_room(size) && sweep_is_due(size))
        return sweep_for(size, MOST_BATCHES);
    return hole;
}

/* Takes `size` to `*length` bytes, and sets that. They get no tag. Returns 0 if it fails. */
INLINE size_t claim(size_t size, size_t *length)
{
    size_t place = find_room(size);

    if (!place && !top_has_room(size) && !grow_to(heap.top + *length))
        place = sweep_for(size, SIZE_MAX); /* the heap is full, so any sweep is worth its time */
    if (place) {
        size_t whole = hole_remove(place);

        *length = smaller(*length, whole);
        leave_rest(place + *length, place + whole);
    } else if (grow_to(heap.top + size)) {
        place = heap.top;
        *length = smaller(*length, heap.end - place);
        heap.top += *length;
    } else {
        errno = ENOMEM;
    }
    return place;
}

OUT_OF_LINE void *allocate_with_care(size_t size)
{
    size_t block = claim(size, &size);

    return block ? mark(block, size, 0) : NULL;
}

/* Takes `size` bytes of a hole, or of the top, from `start` on. Any below that are left a hole. */
static void *claim_from(size_t hole, size_t start, size_t size)
{
    size_t floor = hole ? hole : heap.top;

    if (hole)
        leave_rest(start + size, hole + hole_remove(hole));
    else if (grow_to(start + size))
        heap.top = start + size;
    else
        return NULL;
    if (start > floor)
        hole_add(floor, start - floor);
    return mark(start, size, start > floor ? HOLE_BELOW : 0);
}

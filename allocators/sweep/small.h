/*
 * ---- A small request whose quick list is empty ----
 *
 *     for a block   cut it from a run -> a new run
 *     for a slot    an open slab -> an idle block, or one in a short hole -> a new slab
 *
 * Every size starts with blocks. A slab for a rare size would stand mostly idle, and slabs make
 * every free a little slower, so a size gets them only when its tags have cost enough.
 */
#pragma once

#include "room.h"

#define TINY 256 /* blocks up to this size have a run of their own, so as not to pin the rest */
#define RUN_SHARE 128  /* a run is this share of the heap, */
#define RUN_LEAST 256  /* plus this many bytes, */
#define RUN_MOST 4096  /* up to this many */
#define SLAB_WORTH 256 /* a class gets slabs when tags have cost it this many bytes, */
#define SLAB_SHARE 64  /* plus this share of the heap */

static uint8_t no_slabs[1]; /* the first page map */

INLINE void *pop(size_t size_class, size_t block)
{
    void *payload = at(block);

    heap.quick[size_class] = *(uint32_t *)payload;
    heap.idle -= size_class;
    return payload;
}

/* Makes the page map reach that page, and half as far again. */
static bool map_reaches(size_t page)
{
    if (page < heap.last_page)
        return true;

    size_t length = page + page / 2 + 2;
    uint8_t *old = heap.page_map,
            *map = page < MOST_PAGES ? allocate_with_care(size_for(length)) : NULL;

    if (!map)
        return false;
    memcpy(memset(map, 0, length), old, heap.last_page);
    heap.page_map = map;
    heap.last_page = length - 1;
    if (old != no_slabs) {
        size_t block = block_of(place_of(old));

        release(block, block + size_of(block));
    }
    return true;
}

/* A hole with a whole page in it, or 0. Any hole of two pages has one. */
static size_t hole_for_slab(void)
{
    size_t hole = find_hole(PAGE);

    if (hole && round_up(hole, PAGE) + PAGE > hole + hole_at(hole)->size)
        return find_hole(2 * PAGE);
    return hole;
}

INLINE void list_slots(size_t size_class, size_t first, size_t count)
{
    heap.quick[size_class] = (uint32_t)first;
    heap.idle += count * size_class;
}

/* These two put slots on the class's empty list. They return false if they have none. */
INLINE bool take_open_slab(size_t size_class)
{
    if (!heap.open_slabs[size_class])
        return false;

    slab_t *slab = at(heap.open_slabs[size_class]);

    list_slots(size_class, slab->first_idle, slab->idle);
    slab_close(slab, size_class);
    return true;
}

static bool take_new_slab(size_t size_class)
{
    if (!map_reaches(heap.top / PAGE + 2))
        return false;

    size_t hole = hole_for_slab();

    if (!hole && !top_has_room(PAGE) && sweep_is_due(PAGE)) {
        sweep();
        if (take_open_slab(size_class))
            return true;
        hole = hole_for_slab();
    }

    size_t page = round_up(hole ? hole : heap.top, PAGE);

    if (page / PAGE >= heap.last_page || !claim_from(hole, page, PAGE))
        return false;
    MM_EXPLAIN("made a slab");
    slab_start(page, size_class);
    list_slots(size_class, page, slots_in_slab(size_class));
    return true;
}

/* Gives slabs to each size whose tags have cost enough. */
INLINE void choose_slot_classes(void)
{
    size_t worth = (SLAB_WORTH + heap.end / SLAB_SHARE) / GRAIN;

    for (size_t half = GRAIN / 2; half <= SLOT_MOST / 2; half += GRAIN / 2) {
        if (heap.demand[half] > worth && heap.class_for[half] % 2 == 0) {
            heap.class_for[half]--;
            heap.slot_classes++;
        }
    }
}

INLINE void *cut(size_t size_class, size_t block, run_t *run)
{
    run->start = block + size_of_class(size_class);
    *tag_of(block) = (tag_t)(size_class << FLAG_BITS);
    return at(block);
}

OUT_OF_LINE void *cut_from_new_run(size_t size_class, run_t *run)
{
    size_t size = size_of_class(size_class);
    size_t length = size + smaller(heap.end / RUN_SHARE + RUN_LEAST, RUN_MOST) / GRAIN * GRAIN;

    end_run(run);

    size_t block = claim(size, &length);

    if (RARELY(!block))
        return NULL;
    if (length > TINY)
        choose_slot_classes();
    run->end = block + length;
    return cut(size_class, block, run);
}

INLINE void *cut_from(size_t size_class, run_t *run)
{
    if (RARELY(run->start + size_of_class(size_class) > run->end))
        return cut_from_new_run(size_class, run);
    return cut(size_class, run->start, run);
}

/* A short hole would stand empty while new slabs grew the heap. A block with a tag can fill it. */
INLINE bool has_short_hole(size_t size)
{
    return next_full_bin(bin_for(size) - 1) <= bin_for(4 * size);
}

/* For a class of slots whose quick list is empty. */
OUT_OF_LINE void *allocate_slot(size_t size_class)
{
    size_t as_block = size_class + 1;

    list_held(); /* or a sweep might put that slot on the list that is being filled */
    if (heap.quick[size_class] || take_open_slab(size_class))
        return pop(size_class, heap.quick[size_class]);
    if (heap.quick[as_block])
        return pop(as_block, heap.quick[as_block]);
    if (has_short_hole(size_of_class(as_block)))
        return allocate_with_care(size_of_class(as_block));
    if (take_new_slab(size_class))
        return pop(size_class, heap.quick[size_class]);
    return cut_from(as_block, &runs[0]);
}

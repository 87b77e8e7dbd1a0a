/* ---- Looking at the whole heap: mm_walk, and the invariants of every other file ---- */
#pragma once

#include "run.h"

#define HOLDS(condition) ((condition) || complain(#condition))

static bool complain(const char *condition)
{
    fprintf(stderr, "mm_checkheap: it is not so that %s\n", condition);
    return false;
}

static bool is_run(ref_t block)
{
    return block == heap.run && block < heap.run_end;
}

static uint32_t block_size(ref_t block)
{
    if (is_run(block))
        return heap.run_end - block;
    return *tag_of(block) & IN_USE ? used_size(block) : hole_size(block);
}

static bool is_place(ref_t place)
{
    return place >= sizeof(origin_t) && place < heap.top && place % GRAIN == 0;
}

/* Cached blocks and idle slots are given as in use. The driver knows which are live. */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (ref_t block = sizeof(origin_t); block < heap.top; block += block_size(block)) {
        uint32_t size = block_size(block), slot = slot_grains(block) * GRAIN;
        void *payload = at(block + prefix_of(size));

        if (is_run(block) || !(*tag_of(block) & IN_USE)) {
            visit(tag_of(block), size, NULL, 0);
        } else if (slot) {
            for (ref_t place = block + (size - (uint32_t)sizeof(slab_t)) % slot;
                 place < ref_to(slab_of(block)); place += slot)
                visit(at(place), slot, at(place), slot);
        } else if (payload != heap.tables && payload != heap.page_map) {
            visit(tag_of(block), size, payload, capacity_of(size));
        }
    }
    if (heap.top < heap.end)
        visit(at(heap.top), heap.end - heap.top, NULL, 0);
}

/* What the blocks say that the lists should hold. The lists then count it back down to nothing. */
typedef struct {
    uint32_t listed_bytes, slabs, open_slabs;
} census_t;

static bool check_slab(ref_t block, uint32_t size, census_t *census)
{
    const slab_t *slab = slab_of(block);
    uint32_t slot = slot_grains(block) * GRAIN, room = size - (uint32_t)sizeof *slab, idle = 0;

    if (!HOLDS(block % PAGE == 0 && slab_end(block) == block + size) ||
        !HOLDS(slab_start(ref_to(slab)) == block))
        return false;
    for (uint32_t freed = slab->freed; freed; freed = *(distance_t *)at(ref_to(slab) - freed))
        if (!HOLDS(freed % slot == 0 && freed > slab->fresh && freed <= room && ++idle <= room))
            return false;
    census->slabs++;
    census->open_slabs += slab_is_open(slab);
    return HOLDS(slab->used > 0 && slab->used + idle + slab->fresh / slot == room / slot);
}

static bool check_blocks(census_t *census)
{
    bool below_is_free = false;
    ref_t block = sizeof(origin_t);

    for (uint32_t size; block < heap.top; block += size) {
        bool is_free = !(*tag_of(block) & IN_USE);

        size = block_size(block);
        if (!HOLDS(size > 0 && size % GRAIN == 0 && size <= heap.top - block) ||
            !HOLDS(is_free ? !below_is_free : !(*tag_of(block) & BELOW_FREE) == !below_is_free) ||
            !HOLDS(!is_free || *footer_below(block + size) == size) ||
            (slot_grains(block) && !check_slab(block, size, census)))
            return false;
        census->listed_bytes += is_free && size >= SMALLEST_HOLE ? size : 0;
        below_is_free = is_free;
    }
    return HOLDS(!below_is_free && *tag_of(heap.top) == IN_USE) &&
           HOLDS(heap.end == mem_heapsize()) &&
           HOLDS(census->listed_bytes == heap.listed_bytes && census->slabs == heap.slab_count);
}

static bool check_bin(uint32_t bin, census_t *census)
{
    ref_t previous = 2 * bin + 1;

    for (ref_t hole = heap.bins[bin]; hole; previous = hole, hole = hole_at(hole)->next) {
        if (!HOLDS(is_place(hole) && !*tag_of(hole) && hole_at(hole)->previous == previous) ||
            !HOLDS(bin_for(hole_at(hole)->size) == bin))
            return false;
        census->listed_bytes -= hole_at(hole)->size;
    }
    return HOLDS((heap.full_bins >> bin & 1) == (heap.bins[bin] != 0));
}

static bool check_class(uint32_t grains, census_t *census)
{
    ref_t previous = 0, record = heap.tables->classes[grains].open_slabs;

    for (; record; previous = record, record = slab_at(record)->next, census->open_slabs--)
        if (!HOLDS(is_place(record) && slot_grains(record) == grains) ||
            !HOLDS(slab_is_open(slab_at(record)) && slab_at(record)->previous == previous))
            return false;
    return true;
}

static bool check_quick_list(uint32_t list, int32_t *cached)
{
    for (ref_t it = heap.tables->quick[list]; it; it = *(ref_t *)at(it))
        if (!HOLDS(is_place(it) && ++*cached <= QUICK_LIMIT) || !HOLDS(list_of(it) == list) ||
            !HOLDS(slot_grains(it) || *tag_of(it) & IN_USE))
            return false;
    return true;
}

bool mm_checkheap(int line)
{
    census_t census = {0};
    int32_t cached = 0;
    bool sound = check_blocks(&census);

    (void)line;
    for (uint32_t bin = 0; sound && bin <= heap.last_bin; bin++)
        sound = check_bin(bin, &census);
    for (uint32_t grains = 0; sound && heap.tables && grains < SMALL_GRAINS; grains++)
        sound = check_class(grains, &census);
    for (uint32_t list = 0; sound && heap.tables && list < QUICK_LISTS; list++)
        sound = check_quick_list(list, &cached);
    return sound && HOLDS(!census.listed_bytes && !census.open_slabs) &&
           HOLDS(!heap.spare || *tag_of(heap.spare) & IN_USE) &&
           HOLDS(!heap.tables || cached + heap.quick_room == QUICK_LIMIT);
}

/* ---- Looking at the whole heap: mm_walk, and the invariants of every other file ---- */
#pragma once

#include "quick.h"

/* Fails the check that it is in, and says why. Each one makes the next safe to try. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return complain(#condition);                                                           \
    } while (0)

static bool complain(const char *condition)
{
    fprintf(stderr, "mm_checkheap: it is not so that %s\n", condition);
    return false;
}

/* What is left of the run, if it has reached this place; or 0. */
static uint32_t run_size(ref_t block)
{
    return block == heap.run ? heap.run_end - heap.run : 0;
}

static uint32_t block_size(ref_t block)
{
    if (run_size(block))
        return run_size(block);
    return is_hole(block) ? hole_size(block) : used_size(block);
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

        if (run_size(block) || is_hole(block)) {
            visit(tag_of(block), size, NULL, 0);
        } else if (slot) {
            for (ref_t place = block; place + slot <= ref_to(slab_of(block)); place += slot)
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
    uint32_t binned_bytes, slabs, open_slabs;
} census_t;

static bool check_slab(ref_t block, uint32_t size, census_t *census)
{
    REQUIRE(block % PAGE == 0 && slab_end(block) == block + size);

    const slab_t *slab = slab_of(block);
    uint32_t slot_size = slot_grains(block) * GRAIN;
    ref_t slot = slab->idle ? ref_to(slab) - slab->first_idle : 0;

    REQUIRE(slab->slots == (size - sizeof *slab) / slot_size && slab->idle < slab->slots);
    for (uint32_t i = 0; i < slab->idle; i++) {
        REQUIRE(slot >= block && slot < ref_to(slab) && (slot - block) % slot_size == 0);
        slot = *link_of(slot);
    }
    REQUIRE(slot == 0);
    census->slabs++;
    census->open_slabs += slab->idle > 0;
    return true;
}

static bool check_blocks(census_t *census)
{
    bool below_is_free = false;

    for (ref_t block = sizeof(origin_t); block < heap.top; block += block_size(block)) {
        uint32_t size = block_size(block);

        REQUIRE(size > 0 && size % GRAIN == 0 && size <= heap.top - block);
        REQUIRE(below_is_free == !!(*tag_of(block) & BELOW_FREE));
        if (is_hole(block)) {
            REQUIRE(!below_is_free && *footer_below(block + size) == size);
            census->binned_bytes += fits_a_bin(size) ? size : 0;
        } else if (slot_grains(block) && !check_slab(block, size, census)) {
            return false;
        }
        below_is_free = is_hole(block);
    }
    REQUIRE(!below_is_free && *tag_of(heap.top) == IN_USE && heap.end == mem_heapsize());
    REQUIRE(census->slabs == heap.slab_count);
    return true;
}

/* A list with a cycle cannot trap these loops: something on it would have the wrong `previous`. */
static bool check_bins(census_t *census)
{
    for (uint32_t bin = 0; bin <= heap.last_bin; bin++) {
        ref_t previous = 0;

        for (ref_t hole = heap.bins[bin]; hole; hole = hole_at(hole)->next) {
            REQUIRE(is_place(hole) && is_hole(hole) && hole_at(hole)->previous == previous);
            REQUIRE(tag_number(hole) == bin && bin_for(hole_at(hole)->size) == bin);
            census->binned_bytes -= hole_at(hole)->size;
            previous = hole;
        }
        REQUIRE((heap.full_bins[bin / 64] >> bin % 64 & 1) == (heap.bins[bin] != 0));
    }
    REQUIRE(census->binned_bytes == 0);
    return true;
}

static bool check_open_slabs(census_t *census)
{
    for (uint32_t grains = 1; grains < SLOT_GRAINS; grains++) {
        ref_t previous = 0, record = heap.tables->classes[grains].open_slabs;

        for (; record; record = slab_at(record)->next) {
            REQUIRE(is_place(record) && slot_grains(record) == grains);
            REQUIRE(slab_at(record)->idle > 0 && slab_at(record)->previous == previous);
            census->open_slabs--;
            previous = record;
        }
    }
    REQUIRE(census->open_slabs == 0);
    return true;
}

static bool check_quick_lists(kind_t kind)
{
    uint32_t left = heap.cached[kind];

    for (uint32_t grains = 1; grains < SMALL_GRAINS; grains++) {
        ref_t place = heap.tables->quick[list_for(grains, kind)];

        for (; place; place = *link_of(place)) {
            REQUIRE(is_place(place) && left >= grains);
            REQUIRE(list_for_payload(place) == list_for(grains, kind));
            REQUIRE(kind == SLOT || !is_hole(place));
            left -= grains;
        }
    }
    REQUIRE(left == 0);
    return true;
}

bool mm_checkheap(int line)
{
    census_t census = {0};

    (void)line;
    if (!check_blocks(&census) || !check_bins(&census))
        return false;
    REQUIRE(!heap.last_freed || slot_grains(heap.last_freed) || !is_hole(heap.last_freed));
    if (!heap.tables)
        return true;
    REQUIRE(heap.last_freed_list == (heap.last_freed ? list_for_payload(heap.last_freed) : 0));
    return check_open_slabs(&census) && check_quick_lists(BLOCK) && check_quick_lists(SLOT);
}

/*
 * ---- The page map, which says whether a payload is in a slab ----
 *
 *     heap   | blocks ... | slab of 3-grain slots    | blocks ...
 *     map    | 0          | 2, 3   | 1, 3   | 0, 3   |
 *                           ^ pages after this one, and grains
 *
 * It has a byte for each page up to the highest slab, and a last 0 that stands for all the rest. It
 * is a block like any other, and exists only while there are slabs.
 */
#pragma once

#include "heap.h"

enum {
    PAGE = 1024, /* a smaller page needs a larger map, and a larger one leaves more slots idle */
    MOST_PAGES = (UINT8_MAX + 1) / SLOT_GRAINS,
    MAP_LIMIT = 256 << 10 /* growing the map copies it, so there are no slabs above 256 MiB */
};

/* The size of the slots at a place, or 0 if it is not in a slab. */
INLINE uint32_t slot_grains(ref_t place)
{
    return heap.page_map[smaller(place / PAGE, heap.pages_mapped)] % SLOT_GRAINS;
}

INLINE ref_t slab_end(ref_t slot)
{
    uint32_t pages_after = heap.page_map[slot / PAGE] / SLOT_GRAINS;

    return (slot / PAGE + pages_after + 1) * PAGE;
}

static void drop_map(void)
{
    if (heap.pages_mapped)
        release_payload(ref_to(heap.page_map));
    heap.page_map = at(offsetof(origin_t, zero));
    heap.pages_mapped = 0;
}

/* It makes room for a quarter more, so that it is seldom copied. */
static bool extend_map(uint32_t pages)
{
    uint32_t size = size_for(pages + pages / 4);
    ref_t map = carve(best_fit(size), 0, size);

    if (!map)
        return false;
    memset(at(map), 0, capacity_of(size));
    memcpy(at(map), heap.page_map, heap.pages_mapped);
    drop_map();
    heap.page_map = at(map);
    heap.pages_mapped = capacity_of(size) - 1;
    return true;
}

static bool map_slab(ref_t start, uint32_t pages, uint32_t grains)
{
    uint32_t first = start / PAGE;

    if (first + pages > heap.pages_mapped && !extend_map(first + pages))
        return false;
    for (uint32_t i = 0; i < pages; i++)
        heap.page_map[first + i] = (uint8_t)((pages - 1 - i) * SLOT_GRAINS + grains);
    heap.slab_count++;
    return true;
}

static void unmap_slab(ref_t start, uint32_t pages)
{
    memset(heap.page_map + start / PAGE, 0, pages);
    if (--heap.slab_count == 0)
        drop_map();
}

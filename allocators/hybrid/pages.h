/*
 * ---- The page map, which says whether a payload is in a slab ----
 *
 *     heap   | blocks ... | slab of 3-grain slots    | blocks ...
 *     map    | 0          | 2, 3   | 1, 3   | 0, 3   | 0
 *                           ^ pages after this one, and grains
 *
 * It has a byte for each page up to the highest slab, and then a 0 that stands for all the rest.
 * It is a block like any other, and exists only while there are slabs.
 */
#pragma once

#include "heap.h"

enum { PAGE = 1024, MOST_PAGES = (UINT8_MAX + 1) / SMALL_GRAINS };

/* Growing the map copies it, so it has a limit. Above 256 MiB there are only tagged blocks. */
enum { MAP_LIMIT = 256 << 10 };

INLINE uint32_t page_entry(ref_t place)
{
    return heap.page_map[smaller(place / PAGE, heap.pages_mapped)];
}

/* 0 if it is not in a slab. */
INLINE uint32_t slot_grains(ref_t place)
{
    return page_entry(place) % SMALL_GRAINS;
}

INLINE ref_t slab_end(ref_t slot)
{
    return (slot / PAGE + page_entry(slot) / SMALL_GRAINS + 1) * PAGE;
}

static ref_t slab_start(ref_t slot)
{
    ref_t start = slot / PAGE * PAGE;

    while (page_entry(start - PAGE) == page_entry(start) + SMALL_GRAINS)
        start -= PAGE;
    return start;
}

static void drop_map(void)
{
    if (heap.pages_mapped)
        block_release(block_of(ref_to(heap.page_map)));
    heap.page_map = at(0);
    heap.pages_mapped = 0;
}

static bool extend_map(uint32_t pages)
{
    uint32_t size = size_for(pages + pages / 8 + GRAIN);
    ref_t map = pages <= MAP_LIMIT ? carve(hole_find(size), 0, size) : 0;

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
    if (start / PAGE + pages > heap.pages_mapped && !extend_map(start / PAGE + pages))
        return false;
    for (uint32_t i = 0; i < pages; i++)
        heap.page_map[start / PAGE + i] = (uint8_t)((pages - 1 - i) * SMALL_GRAINS + grains);
    heap.slab_count++;
    return true;
}

static void unmap_slab(ref_t start, uint32_t pages)
{
    memset(heap.page_map + start / PAGE, 0, pages);
    if (--heap.slab_count == 0)
        drop_map();
}

/* ---- What the allocator remembers: a few globals, and tables that live in the heap ---- */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "config.h"
#include "memlib.h"
#include "mm.h"

/* A common path stays short only if the rare ones are kept out of it. */
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

/* A place in the heap, as an offset from its start. That is half a pointer, and 0 is none. */
typedef uint32_t ref_t;

enum { GRAIN = ALIGNMENT, HEAP_LIMIT = INT32_MAX };
enum { SMALL_GRAINS = 32 }; /* a block of fewer grains is small */
enum { QUICK_LISTS = 2 * SMALL_GRAINS - 1, BINS = 64 };

/* What is known of one small size. */
typedef struct {
    ref_t open_slabs; /* those with a slot to give */
    uint16_t blocks;  /* about how many tagged blocks of this size there are */
    union {
        uint16_t snug_blocks; /* until it has slabs: how many would be a grain smaller in one */
        uint16_t slab_pages;  /* from then on */
    };
} class_t;

typedef struct {
    ref_t bins[BINS];
    ref_t quick[QUICK_LISTS];
    uint8_t routes[SMALL_GRAINS * GRAIN / 2];
    class_t classes[SMALL_GRAINS];
} tables_t;

/* The first bytes of the heap. Links to place 0 land here, which saves testing for them. */
typedef struct {
    uint32_t empty_page_map;
    ref_t previous_of_nothing;
    ref_t only_bin;
    uint32_t first_tag;
} origin_t;

static struct state {
    char *base;
    tables_t *tables; /* NULL while the heap is young */

    /* quick.h */
    size_t quick_limit;
    int32_t quick_room;
    ref_t next_flush;

    /* pages.h and slab.h */
    uint8_t *page_map;
    uint32_t pages_mapped, slab_count;

    /* bins.h */
    ref_t *bins;
    uint64_t full_bins;
    uint32_t last_bin, listed_bytes;

    ref_t top, end;        /* heap.h */
    ref_t run, run_end;    /* run.h */
    ref_t spare;           /* large.h */
    uint32_t young_blocks; /* large.h */
} heap;

_Static_assert(sizeof heap <= 128, "the strictest course allows no more");

INLINE void *at(ref_t place)
{
    return heap.base + place;
}

INLINE ref_t ref_to(const void *pointer)
{
    return (ref_t)((const char *)pointer - heap.base);
}

INLINE uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

INLINE uint32_t round_up(uint32_t size, uint32_t unit)
{
    return (size + unit - 1) / unit * unit;
}

INLINE uint16_t saturated(uint32_t count)
{
    return (uint16_t)smaller(count, UINT16_MAX);
}

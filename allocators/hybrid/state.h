/* ---- What the allocator remembers: 128 bytes of globals, and tables that live in the heap ---- */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "config.h"
#include "memlib.h"
#include "mm.h"

/* A common path stays short only if the rare ones are kept out of it. */
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define HOT __attribute__((aligned(64))) /* so that it spans few lines of the cache */
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* A place in the heap, as an offset from its start. That is half a pointer, and 0 is none. */
typedef uint32_t ref_t;

#define SMALL_LIMIT 512 /* a smaller block is small. Caching larger ones gains no speed */

enum {
    GRAIN = ALIGNMENT,      /* every size is a whole number of grains */
    HEAP_LIMIT = INT32_MAX, /* so the sum of two sizes cannot overflow */
    SMALL_GRAINS = SMALL_LIMIT / GRAIN,
    SLOT_GRAINS = 32,         /* a slot has fewer grains, so that its size fits in five bits */
    LISTS = 2 * SMALL_GRAINS, /* for each small size, one of blocks and one of slots */
    BINS = 128                /* two words of bits */
};

/* What is known of one size of slot. */
typedef struct {
    ref_t open_slabs; /* those with a slot to give */
    uint16_t pages;   /* in all of its slabs */
    uint16_t demand;  /* about how many blocks would be a grain smaller as such slots */
} class_t;

typedef struct {
    ref_t quick[LISTS];
    ref_t bins[BINS];
    class_t classes[SLOT_GRAINS];
} tables_t;

/* The first bytes of the heap. Links to place 0 land here, which saves testing for them. */
typedef struct {
    ref_t only_bin;     /* of a young heap */
    ref_t previous;     /* written, and never read */
    uint32_t zero;      /* the size of the hole in an empty bin, and the map of no pages */
    uint32_t first_tag; /* in its upper half */
} origin_t;

static struct state {
    char *base;
    tables_t *tables; /* NULL while the heap is young */

    /* bins.h */
    ref_t *bins;
    uint64_t full_bins[2];
    uint32_t last_bin;

    /* heap.h */
    ref_t top, end;

    /* pages.h */
    uint32_t slab_count;
    uint8_t *page_map;
    uint32_t pages_mapped;

    /* young.h */
    uint32_t young_blocks;

    /* quick.h */
    uint64_t slot_sizes; /* a bit for each number of grains that has slabs */
    uint32_t cached[2];  /* the grains on the lists of each kind */
    uint32_t lists;      /* how many there are: none while the heap is young */
    ref_t last_freed;
    uint32_t last_freed_list;

    /* room.h */
    uint32_t quick_limit; /* the largest request that may use the lists; 0 while they are closed */
    uint32_t most_cached; /* a kind with more grains than this is overfull */
    uint32_t late_frees;  /* how many more may come before overfull lists must be flushed */

    /* run.h */
    ref_t run, run_end;
    uint16_t last_size, repeats;
} heap HOT;

_Static_assert(sizeof heap <= 128, "the strictest course allows no more");

INLINE void *at(ref_t place)
{
    return heap.base + place;
}

INLINE ref_t ref_to(const void *pointer)
{
    return (ref_t)((const char *)pointer - heap.base);
}

/* The word by which a free slot, or a block on a quick list, leads to the next. */
INLINE ref_t *link_of(ref_t place)
{
    return at(place);
}

INLINE uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

INLINE uint32_t round_up(uint32_t size, uint32_t unit)
{
    return (size + unit - 1) / unit * unit;
}

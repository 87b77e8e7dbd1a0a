/*
 * ---- Blocks, and all that the allocator knows ----
 *
 *     in use   | tag | payload ...                             |
 *     huge     | tag | size ...  tag | payload ...             |    both tags have the class HUGE
 *     hole     | tag | next | previous | size | ... | its size |    the tag has its bin
 *                    ^ the block's place: an offset in the heap. 0 is none.
 *
 * A tag is two bytes: a class, and three flags. A grain is the unit of size, 8 bytes or the
 * alignment. A block of n grains has the class 2n, and a slot of n grains the class 2n + 1.
 */
#pragma once

#include "../parts/heap.h"

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define SMALL 512    /* a block up to this size has a quick list */
#define SLOT_MOST 64 /* a request up to this size may get a slot */

typedef uint16_t tag_t;

enum { GRAIN = (ALIGNMENT + 7) / 8 * 8, ORIGIN = (GRAIN + 15) / 16 * 16 };
enum { HOLE = 1, HOLE_BELOW = 2, DOOMED = 4, FLAG_BITS = 3 };
enum { HUGE = 8190, HUGE_BYTES = HUGE / 2 * GRAIN, LARGEST = HEAP_LIMIT - 4096 };
enum { LISTS = 2 * SMALL / GRAIN + 1, SLOT_CLASSES = 2 * SLOT_MOST / GRAIN + 2, BINS = 128 };

/* New small blocks are cut from the front of this. What is left of it has no tag. */
typedef struct {
    size_t start, end;
} run_t;

static run_t runs[2];

/* Its address is never taken, so the compiler knows that no store to a block can change it. */
static char *base;

static struct state {
    _Alignas(64) uint8_t *page_map; /* for each page, the class of its slots, or 0 */
    size_t last_page;               /* of the map, which stands for all that come after it */
    size_t idle;                    /* the sum of the classes of all that is on the quick lists */
    uint32_t held, held_class;      /* the last small block to be freed, which is on no list yet */
    size_t top, end;                /* the blocks stop at the top, and the heap at the end */
    size_t slot_classes;            /* how many have slabs */
    uint8_t class_for[SMALL / 2];   /* by half a request's size, rounded up */
    uint16_t demand[SMALL / 2];     /* likewise: how many blocks have been cut */
    uint32_t quick[LISTS];          /* by class */
    uint32_t open_slabs[SLOT_CLASSES];
    uint64_t full_bins[BINS / 64];
    uint32_t bins[BINS];
} heap;

INLINE size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

INLINE void *at(size_t place)
{
    return base + place;
}

INLINE size_t place_of(const void *address)
{
    return (size_t)((const char *)address - base);
}

INLINE tag_t *tag_of(size_t block)
{
    return (tag_t *)at(block) - 1;
}

INLINE uint32_t *word_at(size_t place)
{
    return at(place);
}

/* ---- Classes and sizes ---- */

INLINE size_t class_of(size_t block)
{
    return (size_t)*tag_of(block) >> FLAG_BITS;
}

/* Of an even class. */
INLINE size_t size_of_class(size_t size_class)
{
    return size_class * (GRAIN / 2);
}

/* The largest request that has this class. */
INLINE size_t capacity_of_class(size_t size_class)
{
    return size_class / 2 * GRAIN - (size_class % 2 ? 0 : sizeof(tag_t));
}

INLINE size_t prefix_of(size_t size)
{
    return size < HUGE_BYTES ? 0 : GRAIN;
}

INLINE size_t with_tag(size_t request)
{
    return (request + sizeof(tag_t) + GRAIN - 1) / GRAIN * GRAIN;
}

INLINE size_t size_for(size_t request)
{
    return with_tag(request) + prefix_of(with_tag(request));
}

/* Of a block in use. */
INLINE size_t size_of(size_t block)
{
    return RARELY(class_of(block) == HUGE) ? *word_at(block) : size_of_class(class_of(block));
}

/* The block of a payload that is no slot. */
INLINE size_t block_of(size_t payload)
{
    return RARELY(class_of(payload) == HUGE) ? payload - GRAIN : payload;
}

/* Tags a block as in use, and returns its payload. */
INLINE void *mark(size_t block, size_t size, unsigned flags)
{
    *tag_of(block) = (tag_t)(2 * smaller(size, HUGE_BYTES) / GRAIN << FLAG_BITS | flags);
    if (!RARELY(size >= HUGE_BYTES))
        return at(block);
    *word_at(block) = (uint32_t)size;
    *tag_of(block + GRAIN) = HUGE << FLAG_BITS;
    return at(block + GRAIN);
}

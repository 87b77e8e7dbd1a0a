/*
 * A bitmap has a bit for every 8 bytes. Ranges start on multiples of 8, so two of them overlap
 * exactly when they share a bit. A giant heap has a search tree, in which two that overlap count as
 * equal.
 */
#include "judge/ranges.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { GRAIN = 8, WORD_BITS = 64 };

#define LARGEST_BITMAP (UINT64_C(2) << 30) /* bytes of heap */

typedef enum { LOOK, CLAIM, RELEASE } action_t;

typedef struct {
    uint64_t start, end;
} live_range_t;

static uint64_t grains(uint64_t bytes)
{
    return (bytes + GRAIN - 1) / GRAIN;
}

ranges_t ranges_start(uint64_t capacity)
{
    ranges_t ranges = {.capacity = capacity};

    if (capacity <= LARGEST_BITMAP)
        ranges.bits = allocate((size_t)grains(capacity) / WORD_BITS + 1, sizeof *ranges.bits);
    return ranges;
}

void ranges_free(ranges_t *ranges)
{
    release(ranges->bits);
    tdestroy(ranges->tree, release);
}

/* Returns whether any of the bytes was taken. */
static bool apply(ranges_t *ranges, action_t action, uint64_t start, uint64_t end)
{
    uint64_t hits = 0;

    for (uint64_t bit = grains(start), last = grains(end); bit < last;) {
        uint64_t *word = &ranges->bits[bit / WORD_BITS], first = bit % WORD_BITS;
        uint64_t count = smaller_of(last - bit, WORD_BITS - first);
        uint64_t mask = UINT64_MAX >> (WORD_BITS - count) << first;

        hits |= *word & mask;
        if (action == CLAIM)
            *word |= mask;
        if (action == RELEASE)
            *word &= ~mask;
        bit += count;
    }
    return hits != 0;
}

static int compare_ranges(const void *a, const void *b)
{
    const live_range_t *first = a, *second = b;

    if (first->end <= second->start)
        return -1;
    return first->start >= second->end;
}

/* The range in the tree that has a byte there, or NULL. */
static live_range_t *find(ranges_t *ranges, uint64_t start, uint64_t end)
{
    live_range_t **found = tfind(&(live_range_t){start, end}, &ranges->tree, compare_ranges);

    return found ? *found : NULL;
}

static bool is_possible(const ranges_t *ranges, uint64_t start, uint64_t end)
{
    return start < end && end <= ranges->capacity;
}

bool ranges_touch(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return false;
    return ranges->bits ? apply(ranges, LOOK, start, end) : find(ranges, start, end) != NULL;
}

bool ranges_add(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return true;
    if (ranges->bits)
        return !apply(ranges, CLAIM, start, end);
    if (find(ranges, start, end))
        return false;

    live_range_t *range = allocate(1, sizeof *range);

    *range = (live_range_t){start, end};
    must_have(tsearch(range, &ranges->tree, compare_ranges));
    return true;
}

void ranges_remove(ranges_t *ranges, uint64_t start, uint64_t end)
{
    if (!is_possible(ranges, start, end))
        return;
    if (ranges->bits) {
        apply(ranges, RELEASE, start, end);
        return;
    }

    live_range_t *range = find(ranges, start, end);

    if (range) {
        tdelete(range, &ranges->tree, compare_ranges);
        release(range);
    }
}

/*
 * mm.c - quick lists that are merged in bulk, and only to save the heap from growing: the fastest.
 *
 *     small request --> its quick list --> a slab, or a run --+
 *     large request --> the first hole of a bin, or the top --+--> search --> sweep --> grow
 *
 *     | map | block | idle | idle | hole | slab       | block | run ...  | block | unused |
 *                      ^      |                                                  ^ top    ^ end
 *     quick list ------|------'
 *
 * To free a small block is only to push it on the list for its size, and to allocate one is to pop
 * it. A large block is merged at once. When no hole fits and the heap would have to grow, a sweep
 * turns the idle blocks into holes, but only if there are enough of them to be worth the time.
 *
 * A *hole* is a free block that has been merged. A *run* is a stretch from which new small blocks
 * are cut; tiny ones have their own, or they would keep the holes of larger ones apart. A *slab* is
 * a page of *slots*, which are blocks with no tag, and the *map* says which pages are slabs.
 *
 * Invariants, which mm_checkheap tests:
 *   1. Blocks, holes and what is left of the two runs tile the heap, up to its top.
 *   2. No hole touches another, or the top. A block has HOLE_BELOW exactly if a hole is below it.
 *   3. The bins hold all the holes that have room for links. A bin's bit says if it has any.
 *   4. A quick list holds blocks or slots of one size, and `idle` has counted them.
 *   5. A slab is on its size's list exactly if some of its slots are idle, but not all.
 *
 * It reads in this order: blocks, holes, slabs, room, small requests, the checker, and malloc.
 */
#include "small.h"

#include "check.h"

#define STEP_SHARE 8 /* buffers grow by less than this part, and arrays by a half or more */

int mm_init(void)
{
    base = heap_extend(ORIGIN);

    if (!base)
        return -1;
    heap = (struct state){0};
    runs[0] = runs[1] = (run_t){0, 0};
    for (size_t half = 0; half < SMALL / 2; half++)
        heap.class_for[half] = (uint8_t)(with_tag(2 * half) / GRAIN * 2);
    memset(base, 0, ORIGIN);
    heap.page_map = no_slabs;
    heap.top = heap.end = ORIGIN;
    return 0;
}

/* ---- Allocating ---- */

/* Most take the first hole of their own bin or of the next, or else come from the top. */
OUT_OF_LINE void *allocate_large(size_t request)
{
    if (RARELY(request - 1 >= HUGE_BYTES - 2 * GRAIN)) {
        if (request > LARGEST)
            errno = ENOMEM;
        return request - 1 < LARGEST ? allocate_with_care(size_for(request)) : NULL;
    }

    size_t size = with_tag(request), bin = large_bin(size), block = heap.bins[bin];

    if (hole_at(block)->size < size) {
        uint64_t later = heap.full_bins[1] >> bin % 64 >> 1;

        if (!later) {
            if (RARELY(!top_has_room(size)))
                return allocate_with_care(size);
            block = heap.top;
            heap.top += size;
            *tag_of(block) = (tag_t)(size / (GRAIN / 2) << FLAG_BITS);
            return at(block);
        }
        bin += 1 + (size_t)__builtin_ctzll(later);
        block = heap.bins[bin];
    }

    hole_t hole = *hole_at(block);

    bin_pop(EXACT_BINS + bin % 64, hole.next);
    *tag_of(block) = (tag_t)(size / (GRAIN / 2) << FLAG_BITS);
    leave_rest(block + size, block + hole.size);
    return at(block);
}

INLINE void *allocate(size_t request)
{
    if (RARELY(request - 1 >= SMALL - sizeof(tag_t))) /* 0 wraps round */
        return allocate_large(request);

    size_t half = (request + 1) / 2, size_class = heap.class_for[half];
    size_t block = heap.quick[size_class];

    if (!RARELY(block == 0))
        return pop(size_class, block);
    if (RARELY(size_class % 2))
        return allocate_slot(size_class);
    heap.demand[half]++;
    if (RARELY(size_class > 2 * TINY / GRAIN))
        return cut_from(size_class, &runs[1]);
    return cut_from(size_class, &runs[0]);
}

__attribute__((aligned(64))) void *mm_malloc(size_t size)
{
    return allocate(size);
}

/* ---- Freeing ---- */

/* The tag is read even before a slot, where it is none, to leave no branch to mispredict. */
INLINE size_t class_of_payload(size_t payload)
{
    if (SLOT_MOST == 0 || !RARELY(heap.last_page))
        return class_of(payload);

    size_t slot_class = slot_class_at(payload);

    return slot_class | (class_of(payload) & -(size_t)(slot_class == 0));
}

OUT_OF_LINE void free_large(size_t payload)
{
    size_t block = block_of(payload);

    release(block, block + size_of(block));
}

__attribute__((aligned(64))) void mm_free(void *payload)
{
    if (RARELY(!payload))
        return;

    size_t place = place_of(payload), size_class = class_of_payload(place);

    if (RARELY(size_class >= LISTS))
        free_large(place);
    else
        hold(place, size_class);
}

/* ---- Resizing ---- */

OUT_OF_LINE void *move(void *payload, size_t capacity, size_t request)
{
    void *moved = mm_malloc(request);

    if (RARELY(!moved))
        return request <= capacity ? payload : NULL;
    memcpy(moved, payload, smaller(capacity, request));
    mm_free(payload);
    return moved;
}

/*
 * Where a large block should start, if it has room up to `limit`: where it is, or at the hole below
 * it. Or 0, if it should move. One that grows by a large step takes the tightest place, as a new
 * block would.
 */
INLINE size_t choose_start(size_t block, size_t old_size, size_t size, size_t limit)
{
    size_t below = *tag_of(block) & HOLE_BELOW ? *footer_below(block) : 0;
    size_t start = block + size <= limit ? block : block - below;

    if (start + size > limit)
        return block + old_size == heap.top && !find_hole(size) && grow_to(block + size) ? block
                                                                                         : 0;
    if (size <= old_size + old_size / STEP_SHARE)
        return start;

    size_t hole = find_hole(size);

    return hole && hole_at(hole)->size < limit - start ? 0 : start;
}

OUT_OF_LINE void *resize_large(void *payload, size_t block, size_t request)
{
    size_t old_size = size_of(block), end = block + old_size, size = size_for(request);
    size_t capacity = old_size - prefix_of(old_size) - sizeof(tag_t);

    if (request <= capacity && capacity - request < old_size / STEP_SHARE)
        return payload;

    unsigned flags = *tag_of(block) & HOLE_BELOW;
    bool is_on_top = end == heap.top, has_hole_above = !is_on_top && *tag_of(end) & HOLE;
    size_t limit = is_on_top ? heap.end : end + (has_hole_above ? hole_size(end) : 0);
    size_t start = request > SMALL ? choose_start(block, old_size, size, limit) : 0;

    if (!start)
        return move(payload, capacity, request);
    if (start < block) {
        hole_remove(start);
        flags = 0;
    }
    if (has_hole_above)
        hole_remove(end);
    if (at(start + prefix_of(size)) != payload)
        memmove(at(start + prefix_of(size)), payload, smaller(capacity, request));
    if (is_on_top) {
        heap.top = start + size;
    } else {
        *tag_of(limit) |= HOLE_BELOW;
        leave_rest(start + size, limit);
    }
    return mark(start, size, flags);
}

__attribute__((aligned(64))) void *mm_realloc(void *payload, size_t size)
{
    if (RARELY(!payload))
        return mm_malloc(size);
    if (RARELY(size == 0))
        mm_free(payload);
    if (RARELY(size - 1 >= LARGEST))
        return allocate_large(size); /* which refuses it */

    size_t place = place_of(payload), size_class = class_of_payload(place);

    if (size_class >= LISTS)
        return resize_large(payload, block_of(place), size);

    size_t capacity = capacity_of_class(size_class);

    if (size <= capacity)
        return capacity - size < capacity / STEP_SHARE + GRAIN ? payload
                                                               : move(payload, capacity, size);

    void *moved = allocate(size);

    if (RARELY(!moved))
        return NULL;
    memmove(moved, payload, capacity); /* gcc would make a memcpy `rep movs`, which starts slowly */
    hold(place, size_class);
    return moved;
}

void *mm_calloc(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;

    void *payload = allocate(bytes);

    return payload ? memset(payload, 0, bytes) : NULL;
}

void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= GRAIN || size - 1 >= LARGEST / 2 || alignment > LARGEST / 4)
        return mm_malloc(alignment <= GRAIN || size == 0 ? size : SIZE_MAX);
    size = size_for(size);

    size_t hole = find_room(size + alignment), start = hole ? hole : heap.top;

    return claim_from(hole, start + -(uintptr_t)at(start + prefix_of(size)) % alignment, size);
}

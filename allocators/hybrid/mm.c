/*
 * mm.c - best fit with two-byte tags, under slabs and quick lists: the tightest.
 *
 * At the bottom is a heap like that of the lab's own mm.c: blocks with tags, and free ones, called
 * holes, that merge and are kept in bins by size. On it stand two ideas for small requests.
 *
 *                                      |<------ a slab ----->|
 *     | tables | block | hole | block  | slot | slot | slot  | block  | hole | block | unused |
 *                               freed    freed         freed   freed                 ^ the top
 *     quick lists                 |        |             |       |
 *       of 16-byte slots  --------|------> * ----------> *       |
 *       of 24-byte blocks ------> * ---------------------------> *
 *
 * A quick list saves time. A small block that is freed is not merged, but pushed on the list for
 * its size, where the next such request finds it. The lists are flushed into the heap only when
 * they hold enough to matter. A slab saves space. It is a block that is cut into equal slots, which
 * need no tags.
 *
 *     malloc, small --> pop its quick list; if that is empty: a slab, a hole, or the run
 *     malloc, large --> a hole from the bins; if there is none: flush, and then grow the heap
 *     free, small   --> push on its quick list
 *     free, large   --> merge with its neighbours
 *
 * Each file is one idea, and stands only on those before it:
 *
 *     1 state.h   the globals and tables      8 flush.h   how the lists are emptied
 *     2 block.h   tags of two bytes           9 room.h    and when
 *     3 bins.h    holes, by size             10 large.h   large requests
 *     4 heap.h    carving and merging        11 run.h     new small blocks, kept together
 *     5 pages.h   which pages are slabs      12 small.h   which sizes get slabs
 *     6 slab.h    slots with no tags         13 young.h   a heap too small for tables
 *     7 quick.h   the quick lists            14 resize.h  realloc, in place
 *
 * check.h tests every invariant. `make bench T=hybrid_ideas` says what each idea is worth.
 */
#include "check.h"
#include "resize.h"
#include "small.h"
#include "young.h"

enum { LARGEST_REQUEST = HEAP_LIMIT - 2 * GRAIN };

int mm_init(void)
{
    origin_t *origin = mem_sbrk(sizeof *origin);

    if (origin == (void *)-1)
        return -1;
    *origin = (origin_t){0};
    heap = (struct state){.base = (char *)origin,
                          .bins = &origin->only_bin,
                          .page_map = (uint8_t *)&origin->zero,
                          .end = sizeof *origin};
    set_top(heap.end);
    return 0;
}

/* ---- malloc and free ---- */

OUT_OF_LINE void *allocate_after_reopening(size_t request)
{
    reopen_lists();
    return mm_malloc(request);
}

/* For a request that is large, or finds the quick lists closed or not yet made. */
OUT_OF_LINE void *allocate_unlisted(size_t request)
{
    if (RARELY(request == 0))
        return NULL;
    if (RARELY(request > LARGEST_REQUEST)) {
        errno = ENOMEM; /* as mem_sbrk sets it */
        return NULL;
    }
    if (heap.quick_limit)
        return allocate_large(size_for((uint32_t)request));
    if (heap.tables)
        return allocate_after_reopening(request);
    return allocate_young(size_for((uint32_t)request));
}

INLINE void *allocate(size_t request)
{
    if (RARELY(request - 1 >= heap.quick_limit)) /* 0 wraps round */
        return allocate_unlisted(request);

    size_t list = list_for_request(request);

    if (!RARELY(heap.tables->quick[list] == 0))
        return quick_pop(list);
    if (kind_of(list) == SLOT)
        return allocate_slot(grains_of(list));
    return allocate_block((uint32_t)request, grains_of(list));
}

/* For a block that is large, or in a young heap. */
OUT_OF_LINE void free_unlisted(ref_t place)
{
    if (!heap.tables && is_worth_keeping(place))
        heap.last_freed = place;
    else
        free_block(place);
}

INLINE void deallocate(ref_t place)
{
    size_t list = list_for_payload(place);
    size_t kind_pushed = kind_of(heap.last_freed_list);

    if (RARELY(list >= heap.lists)) {
        free_unlisted(place);
        return;
    }
    quick_push_late(place, list);
    close_lists_if_overfull(kind_pushed);
}

HOT void *mm_malloc(size_t size)
{
    return allocate(size);
}

HOT void mm_free(void *payload)
{
    if (!RARELY(!payload))
        deallocate(ref_to(payload));
}

/* Takes a large block, and frees what comes before an aligned payload and after it. */
void *mm_memalign(size_t alignment, size_t size)
{
    if (alignment <= GRAIN || size == 0 || size > LARGEST_REQUEST)
        return mm_malloc(size);

    uint32_t bytes = size_for((uint32_t)size);
    void *payload = mm_malloc(bytes + alignment + (size_t)2 * SMALL_LIMIT);

    if (!payload)
        return NULL;

    ref_t front = block_of(ref_to(payload)), end = front + used_size(front);
    ref_t block = front + GRAIN;

    block += (ref_t)(-(uintptr_t)at(block + prefix_of(bytes)) % alignment);
    mark_used(front, block - front, *tag_of(front) & BELOW_FREE);
    mark_used(block + bytes, end - block - bytes, 0);
    payload = at(mark_used(block, bytes, 0));
    release(front, block - front);
    release(block + bytes, end - block - bytes);
    return payload;
}

/* ---- realloc and calloc ---- */

/* Resizes by copying. If there is no room, a block that was to shrink can stay as it is. */
OUT_OF_LINE void *move(ref_t place, uint32_t capacity, size_t request)
{
    void *moved = allocate(request);

    if (!moved)
        return request <= capacity ? at(place) : NULL;
    memcpy(moved, at(place), smaller((uint32_t)request, capacity));
    if (!slot_grains(place) && touches_a_hole(block_of(place)))
        free_block(place); /* an outgrown size is seldom wanted again, so it is better merged */
    else
        deallocate(place);
    return moved;
}

OUT_OF_LINE void *resize_or_move(ref_t block, uint32_t old_size, uint32_t request)
{
    ref_t place = block + prefix_of(old_size), resized = resize(place, request);

    if (resized)
        return at(resized);
    return move(place, capacity_of(old_size), request);
}

/* A step of the block at the top, for which the heap must grow. */
OUT_OF_LINE void *step_past_end(ref_t block, uint32_t size, uint32_t request)
{
    uint32_t old_size = heap.top - block;

    if (is_worth_sliding(room_below(block), old_size) || !grow_to(block + size))
        return resize_or_move(block, old_size, request);
    return step_into_top(block, size);
}

/* It tries the quickest ways first. */
INLINE void *reallocate_block(ref_t place, uint32_t request)
{
    ref_t block = block_of(place);
    uint32_t old_size = used_size(block), size = size_for(request);
    ref_t end = block + old_size;

    if (size == old_size)
        return at(place);
    if (request <= heap.quick_limit) /* a short copy and a quick list beat any resizing */
        return move(place, capacity_of(old_size), request);
    if (can_step(old_size, size)) {
        if (end == heap.top && block + size <= heap.end)
            return step_into_top(block, size);
        if (end == heap.top)
            return step_past_end(block, size, request);
        if (is_hole(end) && hole_size(end) > size - old_size)
            return step_into_hole(block, end, size);
    }
    return resize_or_move(block, old_size, request);
}

void *mm_realloc(void *payload, size_t size)
{
    if (RARELY(!payload))
        return mm_malloc(size);
    if (RARELY(size == 0 || size > LARGEST_REQUEST)) {
        if (size == 0)
            mm_free(payload);
        return NULL;
    }

    ref_t place = ref_to(payload);
    uint32_t slot = slot_grains(place) * GRAIN;

    if (!slot)
        return reallocate_block(place, (uint32_t)size);
    if (size <= slot && size > slot / 2)
        return payload;
    return move(place, slot, size);
}

void *mm_calloc(size_t count, size_t size)
{
    void *payload = size && count <= SIZE_MAX / size ? mm_malloc(count * size) : NULL;

    return payload ? memset(payload, 0, count * size) : NULL;
}

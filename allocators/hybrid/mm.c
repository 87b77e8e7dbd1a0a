/*
 * mm.c - best fit with two-byte tags, under slabs and quick lists: the mark to chase.
 *
 *     small request --> its quick list --> small.h --> a slab's slot, or the run --+
 *                                                                                  |
 *     large request --> large.h ---------------------> a hole, or the top <--------+
 *
 * Each file is one idea, and stands only on those before it:
 *
 *     state.h   the globals and tables      slab.h    slots with no tags
 *     block.h   tags of two bytes           quick.h   freed blocks, cached
 *     bins.h    holes, by size              run.h     small blocks, kept together
 *     heap.h    carving and merging         large.h   best fit, and the young heap
 *     pages.h   which pages are slabs       small.h   which sizes get slabs
 *
 * resize.h is realloc, and check.h tests every invariant. docs/performance.md says what each idea
 * is worth.
 */
#include "check.h"
#include "resize.h"
#include "small.h"

enum { LARGEST_REQUEST = HEAP_LIMIT - 2 * GRAIN };

int mm_init(void)
{
    origin_t *origin = mem_sbrk(sizeof *origin);

    if (origin == (void *)-1)
        return -1;
    *origin = (origin_t){0};
    heap = (struct state){.base = (char *)origin,
                          .page_map = (uint8_t *)&origin->empty_page_map,
                          .bins = &origin->only_bin,
                          .end = sizeof *origin};
    move_top(heap.end);
    return 0;
}

OUT_OF_LINE void *allocate_unlisted(size_t size)
{
    if (size - 1 >= LARGEST_REQUEST)
        return NULL;
    if (QUICK_LIMIT && !heap.quick_limit && heap.tables) {
        flush();
        return mm_malloc(size);
    }
    return allocate_large(size_for((uint32_t)size));
}

void *mm_malloc(size_t size)
{
    if (size - 1 >= heap.quick_limit) /* 0 wraps round */
        return allocate_unlisted(size);

    uint32_t list = *route_of(size);

    if (heap.tables->quick[list])
        return at(quick_pop(&heap.tables->quick[list]));
    if (list < block_list(0))
        return allocate_slot((uint32_t)size, list + 1);
    return allocate_block((uint32_t)size, list - block_list(0));
}

/*
 * For when there is no room on the lists, or there are none yet.
 *
 * Full lists mean that a program is freeing a great deal. What they hold is then strewn among
 * large holes, and would pin those if it were reused. So the next request starts with a flush.
 */
OUT_OF_LINE void free_unlisted(ref_t place, uint32_t list)
{
    heap.quick_room = 0;
    heap.quick_limit = 0;
    if (list < block_list(0))
        slot_release(place, &heap.tables->classes[list + 1]);
    else if (heap.tables)
        free_block(place);
    else
        free_young(place);
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    ref_t place = ref_to(payload);
    uint32_t list = list_of(place);

    if (list >= QUICK_LISTS) {
        free_block(place);
    } else if (--heap.quick_room < 0) {
        free_unlisted(place, list);
    } else {
        ref_t *head = &heap.tables->quick[list];

        *(ref_t *)payload = *head;
        *head = place;
    }
}

OUT_OF_LINE void *move(void *payload, uint32_t capacity, size_t size)
{
    void *moved = mm_malloc(size);

    if (!moved)
        return size <= capacity ? payload : NULL;
    memcpy(moved, payload, size < capacity ? size : capacity);
    mm_free(payload);
    return moved;
}

void *mm_realloc(void *payload, size_t size)
{
    if (!payload)
        return mm_malloc(size);
    if (size == 0)
        mm_free(payload);
    if (size - 1 >= LARGEST_REQUEST)
        return NULL;

    ref_t place = ref_to(payload);
    uint32_t slot = slot_grains(place) * GRAIN;

    if (slot)
        return size <= slot && size > slot / 2 ? payload : move(payload, slot, size);

    uint32_t old_size = used_size(block_of(place)), new_size = size_for((uint32_t)size);

    if (new_size == old_size || creep_at_top(block_of(place), old_size, new_size))
        return payload;
    if (size > heap.quick_limit && (place = resize(place, (uint32_t)size)))
        return at(place);
    return move(payload, capacity_of(old_size), size);
}

void *mm_calloc(size_t count, size_t size)
{
    void *payload = size && count <= SIZE_MAX / size ? mm_malloc(count * size) : NULL;

    return payload ? memset(payload, 0, count * size) : NULL;
}

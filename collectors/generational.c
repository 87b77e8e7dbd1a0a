/*
 * generational.c - copy the young often, and mark and sweep the old seldom.
 *
 *     | eden                           | from | to | old ...                     |
 *       `------- a minor collection ------`---^ `--^ once old enough, or if `to` is full
 *
 * A minor collection touches only young objects that live. It does not trace the old space, so the
 * write barrier remembers each old object that is made to point to a young one.
 */
#include "parts/mark.h"
#include "parts/nursery.h"
#include "parts/space.h"

#define POLICY_RATIO 8 /* eden's size, in survivor spaces */
#define POLICY_AGE 2   /* the collections that an object survives to be promoted */
#define YOUNG_SHARE 4  /* the young have this part of the heap */

enum { REMEMBERED = 2, YEAR = 4 }; /* in the state, beside MARKED */

static nursery_t eden, from, to;
static object_t *remembered; /* old objects that may point to young ones */
static bool exhausted;       /* a survivor had nowhere to go */

static bool is_young(const object_t *object)
{
    return object && object < space.start;
}

/* Puts an old object in the remembered set, unless it is there. */
static void remember(object_t *object)
{
    if (!(object->state & REMEMBERED)) {
        object->state |= REMEMBERED;
        list_push(&remembered, object);
    }
}

bool gc_init(size_t heap_limit)
{
    size_t survivor = heap_limit / YOUNG_SHARE / (POLICY_RATIO + 2);

    objects_init();
    remembered = NULL;
    exhausted = false;
    if (!nursery_init(&eden, POLICY_RATIO * survivor))
        return false;
    if (!nursery_init(&from, survivor) || !nursery_init(&to, survivor))
        return false;
    space_init(heap_limit - mem_heapsize());
    return true;
}

/* Copies a young survivor to `to`, or promotes it. If the one is full, it tries the other. */
static object_t *evacuate(object_t *object, object_t **to_scan)
{
    uint32_t age = object->state / YEAR + 1;
    void *place = NULL;

    if (age < POLICY_AGE)
        place = nursery_take(&to, object->size);
    if (!place)
        place = space_take(object->size);
    if (!place)
        place = nursery_take(&to, object->size);
    if (!place) {
        exhausted = true;
        return object;
    }

    object_t *copy = move_object(object, place);

    copy->state = is_young(copy) ? age * YEAR : 0;
    list_push(to_scan, copy);
    return copy;
}

/* Points a root or a slot at its young object's copy. Returns whether that is still young. */
static bool forward(object_t **place, object_t **to_scan)
{
    object_t *object = *place;

    if (!is_young(object))
        return false;
    if (object->state == FORWARDED)
        *place = linked(object->link);
    else
        *place = evacuate(object, to_scan);
    return is_young(*place);
}

/* A minor collection: it starts from the roots and the remembered set. */
static void collect_young(void)
{
    object_t *to_scan = remembered;

    remembered = NULL;
    for (size_t i = 0; i < GC_ROOTS; i++)
        forward(&roots[i], &to_scan);
    while (to_scan) {
        object_t *object = list_pop(&to_scan);
        bool holds_young = false;

        for (size_t i = 0; i < object->slot_count; i++)
            holds_young |= forward(&object->slots[i], &to_scan);
        object->state &= ~(uint32_t)REMEMBERED;
        if (holds_young && !is_young(object))
            remember(object);
    }
    eden.top = eden.start;
    from.top = from.start;
    nursery_swap(&from, &to);
}

/* Marking has used the links, so the remembered set is made again from those that live. */
static bool keep_old(object_t *object)
{
    bool lives = unmark(object);

    if (lives && (object->state & REMEMBERED))
        list_push(&remembered, object);
    return lives;
}

void gc_collect(void)
{
    gc_note_collection();
    mark_from_roots();
    remembered = NULL;
    space_sweep(keep_old);
    collect_young(); /* which also clears the marks of the young */
}

/* A full collection is due when the old space might not hold all that could be promoted. */
static void collect_as_needed(void)
{
    if (space.free_bytes < nursery_used(&eden) + nursery_used(&from)) {
        gc_collect();
    } else {
        gc_note_collection();
        collect_young();
    }
}

/* Room in eden, after a collection if need be; or NULL. */
static void *take_young(size_t size)
{
    void *place = nursery_take(&eden, size);

    if (place)
        return place;
    collect_as_needed();
    return nursery_take(&eden, size);
}

/* Likewise in the old space, where an object too large for eden is born. */
static void *take_old(size_t size)
{
    void *place = space_take(size);

    if (place)
        return place;
    gc_collect();
    return space_take(size);
}

object_t *gc_alloc(size_t slots, size_t bytes)
{
    if (!is_possible(slots, bytes) || exhausted)
        return NULL;

    size_t size = size_for(slots, bytes);
    bool is_large = size > (size_t)(eden.end - eden.start) / 2;
    void *place = is_large ? take_old(size) : take_young(size);

    if (exhausted)
        return NULL;
    return object_make(place, size, slots);
}

void gc_write(object_t *object, size_t slot, object_t *target)
{
    object->slots[slot] = target;
    if (is_young(target) && !is_young(object))
        remember(object);
}

void gc_set_root(size_t index, object_t *object)
{
    roots[index] = object;
}

void gc_walk(void (*visit)(object_t *object, size_t size))
{
    nursery_walk(&eden, visit);
    nursery_walk(&from, visit);
    space_walk(visit);
}

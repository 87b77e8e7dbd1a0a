/*
 * Slabs of equal slots, with no header on a small object.
 *
 * The heap is a row of spans, each a whole number of pages with a descriptor at its start. A small
 * request takes a slot in a one-page span of its size class; a large one takes a span to itself.
 * Rounding a payload's address down to a page finds its descriptor. A slab that empties becomes a
 * free span, and free spans are joined during the first-fit walk that looks for pages.
 */
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#define PAGE 4096
#define SPAN_HEADER 48
#define CLASSES 12
#define MAX_REQUEST ((size_t)1 << 30)

typedef struct slot {
    struct slot *next;
} slot_t;

typedef struct span {
    size_t bytes;
    int size_class; /* CLASSES for a large object */
    int live;       /* objects in use; a span with none is free */
    slot_t *slots;
    struct span *next; /* slabs of this class that have a free slot */
    struct span *prev;
} span_t;

static const size_t slot_sizes[CLASSES] = {16, 32, 48, 64, 96, 128, 192, 256, 400, 672, 1008, 2016};
static span_t *partial[CLASSES];
static char *heap_end;

static span_t *span_of(void *payload)
{
    return (span_t *)((uintptr_t)payload & ~(uintptr_t)(PAGE - 1));
}

static span_t *span_after(span_t *span)
{
    return (span_t *)((char *)span + span->bytes);
}

static int class_for(size_t size)
{
    int size_class = 0;
    while (size_class < CLASSES && slot_sizes[size_class] < size)
        size_class++;
    return size_class;
}

static void link_slab(span_t *slab)
{
    slab->prev = NULL;
    slab->next = partial[slab->size_class];
    if (slab->next != NULL)
        slab->next->prev = slab;
    partial[slab->size_class] = slab;
}

static void unlink_slab(span_t *slab)
{
    if (slab->prev != NULL)
        slab->prev->next = slab->next;
    else
        partial[slab->size_class] = slab->next;
    if (slab->next != NULL)
        slab->next->prev = slab->prev;
}

/* Finds a run of free spans that is long enough, or else lengthens the run at the heap's end. */
static span_t *take_span(size_t bytes, int size_class)
{
    char *start = mem_heap_lo();
    char *end = start;
    while (end < heap_end && (size_t)(end - start) < bytes) {
        span_t *span = (span_t *)end;
        end = (char *)span_after(span);
        if (span->live > 0)
            start = end;
    }
    size_t found = (size_t)(end - start);
    if (found < bytes) {
        if (mem_sbrk((intptr_t)(bytes - found)) == (void *)-1)
            return NULL;
        heap_end += bytes - found;
    } else if (found > bytes) {
        *(span_t *)(start + bytes) = (span_t){.bytes = found - bytes};
    }
    *(span_t *)start = (span_t){.bytes = bytes, .size_class = size_class};
    return (span_t *)start;
}

static void push_slot(span_t *slab, slot_t *slot)
{
    slot->next = slab->slots;
    slab->slots = slot;
}

static span_t *new_slab(int size_class)
{
    span_t *slab = take_span(PAGE, size_class);
    if (slab == NULL)
        return NULL;
    size_t step = slot_sizes[size_class];
    for (size_t at = SPAN_HEADER; at + step <= PAGE; at += step)
        push_slot(slab, (slot_t *)((char *)slab + at));
    link_slab(slab);
    return slab;
}

static void *malloc_large(size_t size)
{
    span_t *span = take_span((size + SPAN_HEADER + PAGE - 1) / PAGE * PAGE, CLASSES);
    if (span == NULL)
        return NULL;
    span->live = 1;
    return (char *)span + SPAN_HEADER;
}

int mm_init(void)
{
    memset(partial, 0, sizeof partial);
    heap_end = mem_heap_lo();
    return 0;
}

void *mm_malloc(size_t size)
{
    if (size == 0 || size > MAX_REQUEST)
        return NULL;
    int size_class = class_for(size);
    if (size_class == CLASSES)
        return malloc_large(size);
    span_t *slab = partial[size_class];
    if (slab == NULL)
        slab = new_slab(size_class);
    if (slab == NULL)
        return NULL;
    slot_t *slot = slab->slots;
    slab->slots = slot->next;
    slab->live++;
    if (slab->slots == NULL)
        unlink_slab(slab);
    return slot;
}

void mm_free(void *payload)
{
    if (payload == NULL)
        return;
    span_t *span = span_of(payload);
    span->live--;
    if (span->size_class == CLASSES)
        return;
    if (span->slots == NULL)
        link_slab(span);
    push_slot(span, payload);
    if (span->live == 0)
        unlink_slab(span);
}

void *mm_realloc(void *payload, size_t size)
{
    if (payload == NULL)
        return mm_malloc(size);
    if (size == 0) {
        mm_free(payload);
        return NULL;
    }
    span_t *span = span_of(payload);
    size_t capacity = span->bytes - SPAN_HEADER;
    if (span->size_class < CLASSES)
        capacity = slot_sizes[span->size_class];
    if (size <= capacity)
        return payload;
    void *moved = mm_malloc(size);
    if (moved == NULL)
        return NULL;
    memcpy(moved, payload, capacity);
    mm_free(payload);
    return moved;
}

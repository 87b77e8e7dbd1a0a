/* Walks the heap with the allocator's mm_walk, or else by the format that was inferred. */
#include "walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dialect.h"
#include "system/heap.h"

static const payloads_t *sorted; /* its live blocks are in address order */

static uint32_t word_at(const char *address)
{
    uint32_t word;

    memcpy(&word, address, sizeof word);
    return word;
}

/* With no flag to read, every block passes for one in use. */
static void walk_by_format(const format_t *format, visitor_t *visit)
{
    char *payload = (char *)mem_heap_lo() + format->first;

    while (in_heap(payload - format->header, format->header)) {
        size_t size = (size_t)format_size(format, word_at(payload - format->size_at));
        bool in_use = (word_at(payload - format->use_at) & format->use_mask) == format->in_use;

        if (size <= format->header || !in_heap(payload - format->header, size))
            return;

        uint64_t start = (uint64_t)(payload - format->header - (char *)mem_heap_lo());

        if (!in_use && start + size > heap_size()) { /* the rest of a region is not yet heap */
            if (start < heap_size())
                visit(payload - format->header, (size_t)(heap_size() - start), NULL, 0);
            return;
        }
        visit(payload - format->header, size, in_use ? payload : NULL,
              size - format->header - format->footer_in_use);
        payload += size;
    }
}

static bool can_walk(void)
{
    return mm_walk || orders.extras.format.header;
}

void walk_heap(visitor_t *visit)
{
    status->phase = PHASE_WALK;
    if (mm_walk)
        mm_walk(visit);
    else
        walk_by_format(&orders.extras.format, visit);
}

static int compare_with_block(const void *payload, const void *block)
{
    uintptr_t wanted = (uintptr_t)payload;
    uintptr_t found = (uintptr_t)payload_of(*(const uint32_t *)block);

    return (wanted > found) - (wanted < found);
}

static int compare_blocks(const void *a, const void *b)
{
    return compare_with_block(payload_of(*(const uint32_t *)a), b);
}

static void sort_live(payloads_t *payloads)
{
    qsort(payloads->live, payloads->live_count, sizeof *payloads->live, compare_blocks);
    sorted = payloads;
}

/* The live block with that payload, or NULL. */
static const uint32_t *find_live(const void *payload)
{
    return bsearch(payload, sorted->live, sorted->live_count, sizeof *sorted->live,
                   compare_with_block);
}

/* A block that the allocator holds on to after its free is free space all the same. */
static void add_up_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)block;
    if (payload && find_live(payload))
        status->walked_capacity += capacity;
    else
        status->walked_free += size;
}

/* A format tells nothing of these, so each is taken to have the rest of its last page. */
static void add_up_mapped_payloads(void)
{
    for (size_t i = 0; i < sorted->live_count; i++) {
        uint64_t address = shared.addresses[sorted->live[i]],
                 size = shared.ops[sorted->live[i]].size;

        if (address - status->heap_start >= orders.map_start)
            status->walked_capacity += size + -(address + size) % mem_pagesize();
    }
}

void walk_add_up(payloads_t *payloads)
{
    if (!can_walk())
        return;
    sort_live(payloads);
    walk_heap(add_up_block);
    if (!mm_walk && orders.map_end)
        add_up_mapped_payloads();
}

static void print_block(void *block, size_t size, void *payload, size_t capacity)
{
    const uint32_t *live = payload ? find_live(payload) : NULL;
    size_t asked = live ? (size_t)shared.ops[*live].size : 0;
    bool has_flag = mm_walk || orders.extras.format.use_mask;
    bool in_use = has_flag ? payload != NULL : live != NULL;

    printf("0x%zx: %zu bytes, %s", (size_t)((char *)block - (char *)mem_heap_lo()), size,
           in_use ? "in use" : "free");
    if (live && !mm_walk && asked <= capacity)
        printf(": %zu of tags, %zu of payload, %zu of padding", size - capacity, asked,
               capacity - asked);
    putchar('\n');
}

void walk_print(payloads_t *payloads)
{
    sort_live(payloads);
    fputs(END_OF_OP, stdout);
    status->phase = PHASE_WALK;
    if (mm_explain_heap)
        mm_explain_heap();
    else if (can_walk())
        walk_heap(print_block);
    else
        puts("To show its heap, an allocator needs mm_explain_heap or mm_walk; see mm.h.");
}

/* The two uses of mm_walk at the end of a pass. */
#include "walk.h"

#include <stdio.h>
#include <stdlib.h>

#include "dialect.h"

static const payloads_t *sorted; /* its live blocks are in address order */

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

static bool is_live(const void *payload)
{
    return bsearch(payload, sorted->live, sorted->live_count, sizeof *sorted->live,
                   compare_with_block) != NULL;
}

/* A block that the allocator holds on to after its free is free space all the same. */
static void add_up_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)block;
    if (payload && is_live(payload))
        status->walked_capacity += capacity;
    else
        status->walked_free += size;
}

void walk_add_up(payloads_t *payloads)
{
    if (!mm_walk)
        return;
    qsort(payloads->live, payloads->live_count, sizeof *payloads->live, compare_blocks);
    sorted = payloads;
    status->phase = PHASE_WALK;
    mm_walk(add_up_block);
}

static void print_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)capacity;
    printf("0x%zx: %zu bytes, %s\n", (size_t)((char *)block - (char *)mem_heap_lo()), size,
           payload ? "in use" : "free");
}

void walk_print(void)
{
    fputs(END_OF_OP, stdout);
    status->phase = PHASE_WALK;
    if (mm_explain_heap)
        mm_explain_heap();
    else if (mm_walk)
        mm_walk(print_block);
    else
        puts("To show its heap, an allocator needs mm_explain_heap or mm_walk; see mm.h.");
}

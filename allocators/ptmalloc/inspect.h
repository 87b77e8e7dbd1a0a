/* ---- Looking inside: statistics, the bins in words, the walk and the checker ---- */
#pragma once

#include "bins.h"
#include "caches.h"
#include "mapped.h"
#include "ptmalloc.h"

static void add_to_info(mm_mallinfo_t *info)
{
    info->arena += arena->heap_size;
    info->ordblks++;
    info->fordblks += top_size();
    for (size_t i = 0; i < FASTBINS; i++)
        for (cached_t *it = arena->fastbins[i].top; it; it = next_cached(it), info->smblks++)
            info->fsmblks += chunk_size(chunk_of(it));
    for (link_t *bin = &arena->bins[UNSORTED]; bin < arena->bins + BINS; bin++)
        for (link_t *it = bin->next; it != bin; it = it->next, info->ordblks++)
            info->fordblks += chunk_size(chunk_of(it));
}

/* Like all in this file, it is for a time when no other thread is at work. */
mm_mallinfo_t mm_mallinfo(void)
{
    mm_mallinfo_t info = {.hblks = mapped.count, .hblkhd = mapped.bytes};

    arena = &main_arena;
    info.keepcost = top_size();
    for (; arena; arena = arena->next)
        add_to_info(&info);
    info.fordblks += info.fsmblks;
    info.uordblks = info.arena - info.fordblks;
    return info;
}

static void explain_chunk(void *payload)
{
    printf(" 0x%zx (%zu)", offset_of(chunk_of(payload)), chunk_size(chunk_of(payload)));
}

static void explain_stacks(const char *name, const stack_of_chunks_t *stacks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!stacks[i].top)
            continue;
        printf("%s %zu:", name, i);
        for (cached_t *it = stacks[i].top; it; it = next_cached(it))
            explain_chunk(it);
        putchar('\n');
    }
}

void mm_explain_heap(void)
{
    if (!tcache)
        return;
    arena = &main_arena;
    explain_stacks("tcache bin", tcache->bins, TCACHE_BINS);
    explain_stacks("fastbin", arena->fastbins, FASTBINS);
    for (size_t i = UNSORTED; i < BINS; i++) {
        if (is_empty(&arena->bins[i]))
            continue;
        printf("%s bin %zu:",
               i == UNSORTED                   ? "unsorted"
               : i < bin_index(SMALLEST_LARGE) ? "small"
                                               : "large",
               i);
        for (link_t *it = arena->bins[i].next; it != &arena->bins[i]; it = it->next)
            explain_chunk(it);
        putchar('\n');
    }
    if (arena->top)
        printf("top: 0x%zx (%zu)\n", offset_of(arena->top), top_size());
    for (chunk_t *it = mapped.first; it; it = next_mapped(it))
        printf("mapped: 0x%zx (%zu)\n", offset_of(it), chunk_size(it));
}

void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity))
{
    for (arena = &main_arena; arena; arena = arena->next) {
        if (!arena->top)
            continue;
        for (chunk_t *it = first_chunk(); it < arena->top; it = above(it))
            if (payload_of(it) != tcache)
                visit(&it->size_and_flag, chunk_size(it), is_in_use(it) ? payload_of(it) : NULL,
                      chunk_size(it) - sizeof it->size_and_flag);
        visit(&arena->top->size_and_flag, top_size() - sizeof(uint64_t), NULL, 0);
    }
    for (chunk_t *it = mapped.first; it; it = next_mapped(it))
        if (payload_of(it) != tcache)
            visit(it, chunk_size(it), payload_of(it), chunk_size(it) - HEADER);
}

static bool check_chunks(size_t *free_chunks)
{
    chunk_t *it = first_chunk();
    char *end = arena == &main_arena ? heap_end() : (char *)arena + arena->heap_size;

    for (; it < arena->top; it = above(it)) {
        if (!holds(has_sane_size(it) && above(it) <= arena->top, "a chunk ends below the top", it))
            return false;
        if (!is_in_use(it) &&
            !holds(above(it)->prev_size == chunk_size(it) && it->size_and_flag & PREV_IN_USE,
                   "a free chunk has its footer, and is merged", it))
            return false;
        *free_chunks += !is_in_use(it);
    }
    return holds((char *)above(it) == end && it->size_and_flag & PREV_IN_USE,
                 "the top is merged, and ends with the heap", it);
}

static bool check_stack(const stack_of_chunks_t *stack, size_t index, size_t *length)
{
    for (cached_t *it = stack->top; it; it = next_cached(it))
        if (!holds(is_payload(it) && ++*length < mem_heapsize() / SMALLEST,
                   "a stack's links stay in the heap", stack) ||
            !holds(stack_index(chunk_size(chunk_of(it))) == index && is_in_use(chunk_of(it)),
                   "a cached chunk has its bin's size, and counts as in use", it))
            return false;
    return true;
}

static bool check_bin(size_t index, size_t *free_chunks)
{
    link_t *bin = &arena->bins[index];
    size_t last_size = SIZE_MAX;

    for (link_t *last = bin, *it = bin->next; it != bin; last = it, it = it->next, --*free_chunks) {
        if (!holds(is_payload(it) && it->prev == last && has_sane_size(chunk_of(it)) &&
                       !is_in_use(chunk_of(it)),
                   "a bin links free chunks, both ways", last))
            return false;

        size_t size = chunk_size(chunk_of(it));

        if (index != UNSORTED &&
            !holds(bin_index(size) == index && arena->binmap[index / 64] >> index % 64 & 1 &&
                       size <= last_size &&
                       (size < SMALLEST_LARGE || is_leader(chunk_of(it)) == (size < last_size)),
                   "a bin is mapped and sorted, with a leader for each size", it))
            return false;
        last_size = size;
    }
    return holds(is_empty(bin) ? bin->prev == bin : bin->prev->next == bin, "a bin is a ring", bin);
}

static bool check_arena(void)
{
    size_t free_chunks = 0;
    bool sound = !arena->top || check_chunks(&free_chunks);

    for (size_t i = 0, length = 0; sound && i < FASTBINS; i++, length = 0)
        sound = check_stack(&arena->fastbins[i], i, &length);
    for (size_t i = UNSORTED; sound && i < BINS; i++)
        sound = check_bin(i, &free_chunks);
    return sound && holds(free_chunks == 0, "every free chunk is in a bin", arena);
}

bool mm_checkheap(int line)
{
    bool sound = true;

    (void)line;
    for (arena = &main_arena; sound && arena; arena = arena->next)
        sound = check_arena();
    for (size_t i = 0, length = 0; sound && tcache && i < TCACHE_BINS; i++, length = 0)
        sound = check_stack(&tcache->bins[i], i, &length) &&
                holds(length == tcache->counts[i], "the tcache's counts are right", tcache);
    return sound;
}

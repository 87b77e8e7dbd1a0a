/*
 * class-locks.c - a free list for each size class, and a lock for each list.
 *
 *     thread 1 --> [ lock ] 32 -> 32 -> 32
 *     thread 2 --> [ lock ] 48
 *     thread 3 -'  [ lock ] 64 -> 64
 *
 * Threads wait only when they want the same class. But every call still takes a lock, whose cache
 * line was last on another core. And a merge would need two locks, so blocks are never merged.
 */
#include "parts/classes.h"

int mm_init(void)
{
    return classes_start();
}

void *mm_malloc(size_t size)
{
    size_t count = 1;

    if (!is_possible(size))
        return NULL;
    return hand_out(take_chain(class_for(size), &count));
}

void mm_free(void *payload)
{
    if (!payload)
        return;

    block_t *block = take_back(payload);

    give_chain(block, block);
}

bool mm_checkheap(int line)
{
    (void)line;
    return check_classes(0);
}

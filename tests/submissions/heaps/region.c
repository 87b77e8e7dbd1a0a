/* In the style of Stanford's lab: an implicit list that starts as one free block, the whole region. */
#include "./allocator.h"
#include "./debug_break.h"
#include <string.h>

static char *start, *end;

static size_t *header_of(void *payload)
{
    return (size_t *)((char *)payload - ALIGNMENT);
}

static size_t room_of(void *payload)
{
    return *header_of(payload) & ~(size_t)1;
}

static char *next_of(char *payload)
{
    return payload + room_of(payload) + ALIGNMENT;
}

bool myinit(void *heap_start, size_t heap_size)
{
    start = (char *)heap_start + ALIGNMENT;
    end = (char *)heap_start + heap_size;
    *header_of(start) = heap_size - ALIGNMENT;
    return true;
}

static void place(char *payload, size_t size)
{
    if (room_of(payload) >= size + 2 * ALIGNMENT) {
        *header_of(payload + size + ALIGNMENT) = room_of(payload) - size - ALIGNMENT;
        *header_of(payload) = size;
    }
    *header_of(payload) |= 1;
}

void *mymalloc(size_t requested)
{
    size_t size = (requested + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);

    if (requested == 0 || requested > MAX_REQUEST_SIZE)
        return NULL;
    for (char *payload = start; payload < end; payload = next_of(payload)) {
        if (!(*header_of(payload) & 1) && room_of(payload) >= size) {
            place(payload, size);
            return payload;
        }
    }
    return NULL;
}

void myfree(void *payload)
{
    if (!payload)
        return;
    *header_of(payload) &= ~(size_t)1;
    while (next_of(payload) < end && !(*header_of(next_of(payload)) & 1))
        *header_of(payload) += room_of(next_of(payload)) + ALIGNMENT;
}

void *myrealloc(void *old, size_t size)
{
    void *moved = mymalloc(size);

    if (moved && old)
        memcpy(moved, old, room_of(old) < size ? room_of(old) : size);
    if (moved || size == 0)
        myfree(old);
    return moved;
}

bool validate_heap()
{
    char *payload = start;

    while (payload < end)
        payload = next_of(payload);
    if (payload != end + ALIGNMENT)
        breakpoint();
    return payload == end + ALIGNMENT;
}

/* An allocator in the style of a library for firmware: it is given a region, and returns a handle.
 */
#include <stddef.h>

enum { SIZES = 32, HEADER = 16 };

typedef struct {
    char *next, *end;
    void *lists[SIZES]; /* the free blocks of each power of two */
} arena_t;

arena_t *arena_create(void *memory, size_t bytes);
void *arena_alloc(arena_t *arena, size_t size);
void arena_release(arena_t *arena, void *payload);

arena_t *arena_create(void *memory, size_t bytes)
{
    arena_t *arena = memory;

    if (bytes < sizeof *arena)
        return NULL;
    *arena = (arena_t){.next = (char *)(arena + 1), .end = (char *)memory + bytes};
    return arena;
}

void *arena_alloc(arena_t *arena, size_t size)
{
    size_t power = 5;

    while (power < SIZES - 1 && ((size_t)1 << power) - HEADER < size)
        power++;

    size_t bytes = (size_t)1 << power;
    void **payload = arena->lists[power];

    if (payload && bytes - HEADER >= size) {
        arena->lists[power] = *payload;
        return payload;
    }
    if (bytes - HEADER < size || bytes > (size_t)(arena->end - arena->next))
        return NULL;
    *(size_t *)arena->next = power;
    arena->next += bytes;
    return arena->next - bytes + HEADER;
}

void arena_release(arena_t *arena, void *payload)
{
    size_t power = *(size_t *)((char *)payload - HEADER);

    *(void **)payload = arena->lists[power];
    arena->lists[power] = payload;
}

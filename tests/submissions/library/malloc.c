/* A bump allocator as a shared library. A test plants a fault by defining one of the macros. */
#include <string.h>

#ifndef ROOM
#define ROOM size
#endif
#ifndef HEADER
#define HEADER 16
#endif
#ifndef COPIED
#define COPIED ((size_t *)old)[-1]
#endif
#ifndef DAMAGE
#define DAMAGE 0
#endif

static _Alignas(16) char heap[1 << 20];
static size_t used;

void *malloc(size_t size)
{
    char *payload = heap + used + HEADER;

    if (DAMAGE && used && size == 400)
        heap[used - 1] = 0;
    used += (HEADER + ROOM + 15) / 16 * 16;
    memcpy(payload - sizeof size, &size, sizeof size);
    return payload;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    return old ? memcpy(malloc(size), old, COPIED) : malloc(size);
}

void free(void *payload)
{
}

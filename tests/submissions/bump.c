/*
 * A bump allocator whose placements are easy to work out by hand: each block is a 16-byte header
 * and the request rounded up to 16. A test plants a fault by defining one of the hooks, which
 * see `size`, `p` (the new payload) and `calls` (from 1, in this pass).
 */
#include <assert.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#ifndef ON_INIT
#define ON_INIT
#endif
#ifndef ON_MALLOC
#define ON_MALLOC
#endif
#ifndef ON_FREE
#define ON_FREE
#endif
#ifndef COPIED
#define COPIED kept
#endif
#ifndef SOUND
#define SOUND true
#endif
#ifndef GLOBALS
#define GLOBALS
#endif

static unsigned passes, calls;
static char *first;
GLOBALS

int mm_init(void)
{
    passes++;
    calls = 0;
    first = NULL;
    ON_INIT;
    return 0;
}

void *mm_malloc(size_t size)
{
    char *p = size > 1 << 30 ? (char *)-1 : mem_sbrk(16 + (size + 15) / 16 * 16);

    if (p == (char *)-1)
        return NULL;
    *(size_t *)p = size;
    p += 16;
    calls++;
    if (!first)
        first = p;
    ON_MALLOC;
    return p;
}

void mm_free(void *p)
{
    calls++;
    ON_FREE;
}

void *mm_realloc(void *old, size_t size)
{
    char *p = size ? mm_malloc(size) : NULL;
    size_t kept = old ? ((size_t *)old)[-16 / (int)sizeof(size_t)] : 0;

    if (kept > size)
        kept = size;
    if (p && old)
        memcpy(p, old, COPIED);
    return p;
}

void *mm_calloc(size_t count, size_t size)
{
    return mm_malloc(count * size); /* counts on fresh memory being zero */
}

bool mm_checkheap(int line)
{
    return SOUND;
}

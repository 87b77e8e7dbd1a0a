/* The process's own malloc as an allocator: the yardstick for speed. */
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

#include "mm.h"

int mm_init(void)
{
#ifdef M_MMAP_MAX
    /* Left alone, glibc hands memory back and faults it in again, which flatters everyone. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
    return 0;
}

void *mm_malloc(size_t size)
{
    return malloc(size);
}

void mm_free(void *payload)
{
    free(payload);
}

void *mm_realloc(void *payload, size_t size)
{
    return realloc(payload, size);
}

void *mm_memalign(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

void *mm_calloc(size_t count, size_t size)
{
    return calloc(count, size);
}

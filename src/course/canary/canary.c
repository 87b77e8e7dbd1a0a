/* Just enough of an allocator to show that this machine can compile and run one. */
#include <string.h>

#include "memlib.h"
#include "mm.h"

int mm_init(void)
{
    return 0;
}

void *mm_malloc(size_t size)
{
    return memset(mem_sbrk((intptr_t)size), 0, size);
}

void mm_free(void *payload)
{
    (void)payload;
}

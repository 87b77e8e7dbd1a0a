/* Does not compile. */
#include "mm.h"

int mm_init(void)
{
    return 0;
}

void *mm_malloc(size_t size)
{
    return NULL
}

/* Just enough of an allocator to show that this machine can compile and run one. */
#include <assert.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

/* With no value and no `static`, it is a common symbol, which the audit must carry like any other.
 */
char *canary_block;

int mm_init(void)
{
    return 0;
}

void *mm_malloc(size_t size)
{
    canary_block = mem_sbrk((intptr_t)size);
    return memset(canary_block, 0, size);
}

void mm_free(void *payload)
{
    assert(payload == canary_block);
}

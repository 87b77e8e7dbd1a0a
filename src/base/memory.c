/* Allocation that does not return if it fails. */
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *must_have(void *pointer)
{
    if (!pointer) {
        fputs("mdriver: out of memory: this machine's, or what ulimit -v allows\n", stderr);
        exit(2);
    }
    return pointer;
}

void *allocate(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}

void *grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array; /* full only when the count is a power of two */
    return must_have(reallocarray(array, count ? 2 * count : 1, size));
}

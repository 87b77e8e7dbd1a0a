/* For bump.c: copies between ranges that overlap, in each way that a compiler treats apart. */
#define _GNU_SOURCE
#include <assert.h>
#include <string.h>

#include "memlib.h"

#define SLIDE(copy, to, from, size)                                                                \
    for (int i = 0; i < 4000; i++)                                                                 \
        ((volatile char *)p)[i] = i % 101;                                                         \
    copy(p + to, p + from, size);                                                                  \
    for (int i = 0; i < (size); i++)                                                               \
        assert(((volatile char *)p)[to + i] == (from + i) % 101);

#define SLIDES(copy)                                                                               \
    SLIDE(copy, 8, 0, size - 8)                                                                    \
    SLIDE(copy, 0, 8, size - 8)                                                                    \
    SLIDE(copy, 8, 0, 72)                                                                          \
    SLIDE(copy, 8, 0, (unsigned char)size)

static void *(*volatile by_address)(void *, const void *, size_t) = memcpy;

#define ON_MALLOC SLIDES(memcpy) SLIDES(mempcpy) SLIDES(mem_memcpy) SLIDES(by_address)

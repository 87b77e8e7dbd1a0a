/*
 * The C library's <string.h>, except that memcpy and mempcpy let their ranges overlap. build.c sees
 * to the calls. This is for the short copies that a compiler writes out in place of a call.
 */
#pragma GCC system_header

/* Under --sanitize an overlap is reported, and a watched build makes a call of every copy. */
#if defined(LAB_STRING_H) || defined(LAB_SANITIZE) || defined(LAB_WATCHED)
#include_next <string.h>
#else
#define LAB_STRING_H

#define __builtin_memcpy __builtin_memmove

/* With _FORTIFY_SOURCE, glibc defines the two functions itself, by means of these. */
#define __builtin___memcpy_chk __builtin___memmove_chk
#define __builtin___mempcpy_chk(to, from, size, room)                                              \
    ((char *)__builtin___memmove_chk(to, from, size, room) + (size))

#include_next <string.h>

#if !__USE_FORTIFY_LEVEL
extern __inline
    __attribute__((__gnu_inline__, __always_inline__,
                   __artificial__)) void *(memcpy)(void *__to, const void *__from, size_t __size)
{
    return __builtin_memmove(__to, __from, __size);
}

#ifdef _GNU_SOURCE
extern __inline
    __attribute__((__gnu_inline__, __always_inline__,
                   __artificial__)) void *(mempcpy)(void *__to, const void *__from, size_t __size)
{
    return (char *)__builtin_memmove(__to, __from, __size) + __size;
}
#endif
#endif
#endif

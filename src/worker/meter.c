/*
 * Counts an allocator's work. In a metered build the compiler calls the first function below on
 * entering each basic block, and the allocator's library calls come to the others, which charge
 * for the bytes that they touch.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>
#include <time.h>

#include "worker.h"

/* About what memcpy moves in the time of one basic block. Text is slower. */
enum { BYTES_PER_UNIT = 32, CHARACTER = BYTES_PER_UNIT / 2, SBRK_BRANCHES = 4 };

uint64_t work_done;

/* Only compiled code calls these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void __sanitizer_cov_trace_pc(void)
{
    work_done++;
}

static void charge(size_t bytes)
{
    work_done += 1 + bytes / BYTES_PER_UNIT;
}

static size_t distance(const void *start, const void *found, size_t size)
{
    return found ? (size_t)((const char *)found - (const char *)start) : size;
}

#define CHARGED(type, name, parameters, call, bytes)                                               \
    type metered_##name parameters                                                                 \
    {                                                                                              \
        type result = call;                                                                        \
        charge(bytes);                                                                             \
        return result;                                                                             \
    }
#define MOVING(name, real)                                                                         \
    CHARGED(void *, name, (void *a, const void *b, size_t n), real(a, b, n), n)
#define FILLING(name) CHARGED(void *, name, (void *a, int c, size_t n), memset(a, c, n), n)
#define ON_TEXT(type, name) CHARGED(type, name, (const char *a), name(a), strlen(a))
#define SEEKING(name) CHARGED(char *, name, (const char *a, int c), name(a, c), strlen(a))
#define ON_TWO_TEXTS(type, name)                                                                   \
    CHARGED(type, name, (char *a, const char *b), name(a, b), strlen(a) + strlen(b))
#define BOUNDED(type, name)                                                                        \
    CHARGED(type, name, (char *a, const char *b, size_t n), name(a, b, n),                         \
            strnlen(a, n) + strnlen(b, n))
#define PRINTING(name, parameters, call)                                                           \
    int metered_##name parameters                                                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, pattern);                                                                   \
        int length = call;                                                                         \
        va_end(rest);                                                                              \
        return length;                                                                             \
    }

/* clang-format off */
/* NOLINTBEGIN: these stand in for libc's own functions, unsafe ones included */
MOVING(memcpy, memmove) MOVING(memmove, memmove) MOVING(mem_memcpy, memmove) MOVING(mempcpy, mempcpy)
FILLING(memset) FILLING(mem_memset)
CHARGED(void *, bcopy, (const void *a, void *b, size_t n), memmove(b, a, n), n)
CHARGED(void *, bzero, (void *a, size_t n), memset(a, 0, n), n)
CHARGED(int, memcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), n)
CHARGED(int, bcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), n)
CHARGED(void *, memchr, (const void *a, int c, size_t n), memchr(a, c, n), distance(a, result, n))
CHARGED(void *, memrchr, (const void *a, int c, size_t n), memrchr(a, c, n), n - distance(a, result, 0))
CHARGED(size_t, strnlen, (const char *a, size_t n), strnlen(a, n), result)
CHARGED(char *, strncpy, (char *a, const char *b, size_t n), strncpy(a, b, n), n)
CHARGED(char *, strncat, (char *a, const char *b, size_t n), strncat(a, b, n), strlen(a))
ON_TEXT(size_t, strlen) ON_TEXT(int, atoi) ON_TEXT(long, atol) ON_TEXT(int, puts)
SEEKING(strchr) SEEKING(strrchr)
ON_TWO_TEXTS(char *, strcpy) ON_TWO_TEXTS(char *, stpcpy) ON_TWO_TEXTS(char *, strcat)
ON_TWO_TEXTS(char *, strstr) ON_TWO_TEXTS(char *, strpbrk) ON_TWO_TEXTS(int, strcmp)
ON_TWO_TEXTS(int, strcasecmp) ON_TWO_TEXTS(size_t, strspn) ON_TWO_TEXTS(size_t, strcspn)
BOUNDED(int, strncmp) BOUNDED(int, strncasecmp)

CHARGED(int, fputs, (const char *a, FILE *file), fputs(a, file), strlen(a))
CHARGED(size_t, fwrite, (const void *a, size_t size, size_t n, FILE *file), fwrite(a, size, n, file), size * n)
CHARGED(int, vfprintf, (FILE *file, const char *pattern, va_list rest), vfprintf(file, pattern, rest), CHARACTER * (size_t)abs(result))
CHARGED(int, vsnprintf, (char *a, size_t n, const char *pattern, va_list rest), vsnprintf(a, n, pattern, rest), CHARACTER * (size_t)abs(result))
CHARGED(int, vsprintf, (char *a, const char *pattern, va_list rest), vsprintf(a, pattern, rest), CHARACTER * (size_t)abs(result))
CHARGED(int, vprintf, (const char *pattern, va_list rest), vprintf(pattern, rest), CHARACTER * (size_t)abs(result))
PRINTING(printf, (const char *pattern, ...), metered_vprintf(pattern, rest))
PRINTING(fprintf, (FILE *file, const char *pattern, ...), metered_vfprintf(file, pattern, rest))
PRINTING(sprintf, (char *a, const char *pattern, ...), metered_vsprintf(a, pattern, rest))
PRINTING(snprintf, (char *a, size_t n, const char *pattern, ...), metered_vsnprintf(a, n, pattern, rest))
/* NOLINTEND */

/* A buffer of the allocator's would make printing a way to copy. Output is unbuffered already. */
int metered_setbuf(void) { return 0; }
int metered_setvbuf(void) { return 0; }

/* Time stands still, so that an allocator that seeds rand() from it still repeats. */
long metered_clock(void) { return 1; }
int metered_getpid(void) { return 1; }
/* clang-format on */

time_t metered_time(time_t *now)
{
    return now ? (*now = 1) : 1;
}

int metered_gettimeofday(struct timeval *now)
{
    *now = (struct timeval){.tv_sec = 1};
    return 0;
}

int metered_clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){.tv_sec = 1};
    return 0;
}

/* Its comparisons are the allocator's own code, and so counted. This is for its moves. */
void metered_qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    qsort(items, count, size, order);
    for (size_t run = 1; run < count; run *= 2)
        charge(count * (size + BYTES_PER_UNIT));
}

/* Growing costs a few branches, and shrinking also clears the bytes that are given back. */
void *metered_mem_sbrk(intptr_t increment)
{
    void *old_break = mem_sbrk(increment);

    work_done += SBRK_BRANCHES;
    charge(increment < 0 && old_break != (void *)-1 ? (size_t)-increment : 0);
    return old_break;
}

void *metered_mem_sbrk_int(int increment)
{
    return metered_mem_sbrk(increment);
}

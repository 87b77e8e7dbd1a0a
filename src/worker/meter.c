/* The work meter. */
#include "worker.h"

#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

/* ---- Tallies ---- */

/* Whatever the count gains between two moves belongs to the place that the first one named. */

static work_tally_t *current;
static uint64_t work_before;

void tally_move_to(void *code)
{
    if (current)
        current->work += work_done - work_before;
    work_before = work_done;
    current = NULL;
    if (code) {
        uint64_t call = (uintptr_t)code - 1; /* the byte before a return address is in the call */

        current = &shared.tallies[tally_slot(call)];
        current->code = call;
    }
}

/* ---- The count ---- */

/*
 * Counts an allocator's work. In a metered build the compiler calls the first function below on
 * entering each basic block, and each library call passes a toll (src/compile/prices.c), which
 * charges its price. The calls whose cost grows with their input then come here, to be charged for
 * their bytes. No function here may read a byte that the real one would not: that could crash.
 */

uint64_t work_done;
uint32_t work_per_kib; /* of the call in progress; its toll sets this */

/* Only compiled code calls these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void __sanitizer_cov_trace_pc(void)
{
    if (orders.extras.tallying)
        tally_move_to(__builtin_return_address(0));
    work_done++;
}

/* It is always inlined, so the return address is that of the allocator's own call. */
__attribute__((always_inline)) static inline void charge(uint64_t bytes)
{
    if (orders.extras.tallying)
        tally_move_to(__builtin_return_address(0));
    work_done += bytes * work_per_kib / 1024;
}

/* ---- How many bytes a call handles ---- */

static size_t distance(const void *start, const void *found, size_t otherwise)
{
    return found ? (size_t)((const char *)found - (const char *)start) : otherwise;
}

static size_t searched(const char *text, const char *found)
{
    return found ? (size_t)(found - text) : strlen(text);
}

static size_t equal_bytes(const char *a, const char *b, size_t limit)
{
    size_t count = 0;

    while (count < limit && a[count] && a[count] == b[count])
        count++;
    return count;
}

static size_t equal_letters(const char *a, const char *b, size_t limit)
{
    size_t count = 0;

    while (count < limit && a[count] &&
           tolower((unsigned char)a[count]) == tolower((unsigned char)b[count]))
        count++;
    return count;
}

/* Of a number that was read from `text` up to `stop`. Spaces are read even if no number follows. */
static size_t parsed(const char *text, const char *stop)
{
    return stop == text ? strspn(text, " \t\n\v\f\r") : (size_t)(stop - text);
}

static size_t printed(int result)
{
    return result < 0 ? 0 : (size_t)result;
}

/* ---- The library's functions, each with the bytes that it is charged for ---- */

/* NOLINTBEGIN: these stand in for libc's own functions, unsafe ones included */
#define CHARGED(type, name, parameters, call, bytes)                                               \
    type metered_##name parameters                                                                 \
    {                                                                                              \
        type result = call;                                                                        \
        charge(bytes);                                                                             \
        return result;                                                                             \
    }
#define VARIADIC(name, parameters, call)                                                           \
    int metered_##name parameters                                                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        int result = call;                                                                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
#define PARSING(type, name, parameters, call)                                                      \
    type metered_##name parameters                                                                 \
    {                                                                                              \
        char *stop = (char *)a;                                                                    \
        type result = call;                                                                        \
        if (end)                                                                                   \
            *end = stop;                                                                           \
        charge(parsed(a, stop));                                                                   \
        return result;                                                                             \
    }
#define WHOLE(type, name)                                                                          \
    PARSING(type, name, (text_t a, char **end, int base), name(a, &stop, base))
#define REAL(type, name) PARSING(type, name, (text_t a, char **end), name(a, &stop))

typedef const char *text_t;

/* clang-format off */
CHARGED(void *, memcpy, (void *a, const void *b, size_t n), mem_memcpy(a, b, n), n)
CHARGED(void *, mem_memcpy, (void *a, const void *b, size_t n), mem_memcpy(a, b, n), n)
CHARGED(void *, mempcpy, (void *a, const void *b, size_t n), mem_mempcpy(a, b, n), n)
CHARGED(void *, memmove, (void *a, const void *b, size_t n), mem_memmove(a, b, n), n)
CHARGED(void *, bcopy, (const void *a, void *b, size_t n), memmove(b, a, n), n)
CHARGED(void *, memset, (void *a, int c, size_t n), mem_memset(a, c, n), n)
CHARGED(void *, mem_memset, (void *a, int c, size_t n), mem_memset(a, c, n), n)
CHARGED(void *, bzero, (void *a, size_t n), memset(a, 0, n), n)
CHARGED(void *, explicit_bzero, (void *a, size_t n), memset(a, 0, n), n)
CHARGED(int, memcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), n)
CHARGED(int, bcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), n)
CHARGED(void *, memchr, (void *a, int c, size_t n), memchr(a, c, n), distance(a, result, n))
CHARGED(void *, memrchr, (void *a, int c, size_t n), memrchr(a, c, n), n - distance(a, result, 0))

CHARGED(size_t, strlen, (text_t a), strlen(a), result)
CHARGED(size_t, strnlen, (text_t a, size_t n), strnlen(a, n), result)
CHARGED(char *, strchr, (char *a, int c), strchr(a, c), searched(a, result))
CHARGED(char *, index, (char *a, int c), strchr(a, c), searched(a, result))
CHARGED(char *, strrchr, (char *a, int c), strrchr(a, c), strlen(a))
CHARGED(char *, rindex, (char *a, int c), strrchr(a, c), strlen(a))
CHARGED(char *, strstr, (char *a, text_t b), strstr(a, b), searched(a, result) + strlen(b))
CHARGED(char *, strpbrk, (char *a, text_t b), strpbrk(a, b), searched(a, result) + strlen(b))
CHARGED(size_t, strspn, (text_t a, text_t b), strspn(a, b), result + strlen(b))
CHARGED(size_t, strcspn, (text_t a, text_t b), strcspn(a, b), result + strlen(b))
CHARGED(int, strcmp, (text_t a, text_t b), strcmp(a, b), equal_bytes(a, b, SIZE_MAX))
CHARGED(int, strncmp, (text_t a, text_t b, size_t n), strncmp(a, b, n), equal_bytes(a, b, n))
CHARGED(int, strcasecmp, (text_t a, text_t b), strcasecmp(a, b), equal_letters(a, b, SIZE_MAX))
CHARGED(int, strncasecmp, (text_t a, text_t b, size_t n), strncasecmp(a, b, n), equal_letters(a, b, n))
CHARGED(char *, strcpy, (char *a, text_t b), strcpy(a, b), strlen(a))
CHARGED(char *, stpcpy, (char *a, text_t b), stpcpy(a, b), strlen(a))
CHARGED(char *, strcat, (char *a, text_t b), strcat(a, b), strlen(a))
CHARGED(char *, strncpy, (char *a, text_t b, size_t n), strncpy(a, b, n), n)
CHARGED(char *, stpncpy, (char *a, text_t b, size_t n), stpncpy(a, b, n), n)
CHARGED(char *, strncat, (char *a, text_t b, size_t n), strncat(a, b, n), strlen(a))

WHOLE(long, strtol) WHOLE(long long, strtoll) WHOLE(intmax_t, strtoimax)
WHOLE(unsigned long, strtoul) WHOLE(unsigned long long, strtoull) WHOLE(uintmax_t, strtoumax)
REAL(float, strtof) REAL(double, strtod) REAL(long double, strtold)
int metered_atoi(text_t a) { return (int)metered_strtol(a, NULL, 10); }
long metered_atol(text_t a) { return metered_strtol(a, NULL, 10); }
long long metered_atoll(text_t a) { return metered_strtoll(a, NULL, 10); }
double metered_atof(text_t a) { return metered_strtod(a, NULL); }

CHARGED(int, puts, (text_t a), puts(a), strlen(a))
CHARGED(int, fputs, (text_t a, FILE *file), fputs(a, file), strlen(a))
CHARGED(int, perror, (text_t a), (perror(a), 0), a ? strlen(a) : 0)
CHARGED(size_t, fwrite, (text_t a, size_t size, size_t n, FILE *file), fwrite(a, size, n, file), size * result)
CHARGED(ssize_t, write, (int file, text_t a, size_t n), write(file, a, n), result < 0 ? 0 : n)
CHARGED(char *, fgets, (char *a, int n, FILE *file), fgets(a, n, file), result ? (size_t)n : 0)

CHARGED(int, vfprintf, (FILE *file, text_t format, va_list rest), vfprintf(file, format, rest), printed(result))
CHARGED(int, vdprintf, (int file, text_t format, va_list rest), vdprintf(file, format, rest), printed(result))
CHARGED(int, vprintf, (text_t format, va_list rest), vprintf(format, rest), printed(result))
CHARGED(int, vsprintf, (char *a, text_t format, va_list rest), vsprintf(a, format, rest), printed(result))
CHARGED(int, vsnprintf, (char *a, size_t n, text_t format, va_list rest), vsnprintf(a, n, format, rest), printed(result))
VARIADIC(fprintf, (FILE *file, text_t format, ...), metered_vfprintf(file, format, rest))
VARIADIC(dprintf, (int file, text_t format, ...), metered_vdprintf(file, format, rest))
VARIADIC(printf, (text_t format, ...), metered_vprintf(format, rest))
VARIADIC(sprintf, (char *a, text_t format, ...), metered_vsprintf(a, format, rest))
VARIADIC(snprintf, (char *a, size_t n, text_t format, ...), metered_vsnprintf(a, n, format, rest))

/* A stream does not say how much was read from it, so there the format stands for the input. */
CHARGED(int, vsscanf, (text_t a, text_t format, va_list rest), vsscanf(a, format, rest), strlen(a) + strlen(format))
CHARGED(int, vfscanf, (FILE *file, text_t format, va_list rest), vfscanf(file, format, rest), strlen(format))
CHARGED(int, vscanf, (text_t format, va_list rest), vscanf(format, rest), strlen(format))
VARIADIC(sscanf, (text_t a, text_t format, ...), metered_vsscanf(a, format, rest))
VARIADIC(fscanf, (FILE *file, text_t format, ...), metered_vfscanf(file, format, rest))
VARIADIC(scanf, (text_t format, ...), metered_vscanf(format, rest))

#ifdef __GLIBC__
/* What _FORTIFY_SOURCE makes of the above. `room` is the size of the destination. */
#define CHECKED(name, ...) __builtin___##name##_chk(__VA_ARGS__)
int __vdprintf_chk(int file, int level, text_t format, va_list rest);
char *__fgets_chk(char *a, size_t room, int n, FILE *file);

CHARGED(void *, __memcpy_chk, (void *a, text_t b, size_t n, size_t room), CHECKED(memcpy, a, b, n, room), n)
CHARGED(void *, __mempcpy_chk, (void *a, text_t b, size_t n, size_t room), CHECKED(mempcpy, a, b, n, room), n)
CHARGED(void *, __memmove_chk, (void *a, text_t b, size_t n, size_t room), CHECKED(memmove, a, b, n, room), n)
CHARGED(void *, __memset_chk, (void *a, int c, size_t n, size_t room), CHECKED(memset, a, c, n, room), n)
CHARGED(void *, __explicit_bzero_chk, (void *a, size_t n, size_t room), CHECKED(memset, a, 0, n, room), n)
CHARGED(char *, __strcpy_chk, (char *a, text_t b, size_t room), CHECKED(strcpy, a, b, room), strlen(a))
CHARGED(char *, __stpcpy_chk, (char *a, text_t b, size_t room), CHECKED(stpcpy, a, b, room), strlen(a))
CHARGED(char *, __strcat_chk, (char *a, text_t b, size_t room), CHECKED(strcat, a, b, room), strlen(a))
CHARGED(char *, __strncpy_chk, (char *a, text_t b, size_t n, size_t room), CHECKED(strncpy, a, b, n, room), n)
CHARGED(char *, __stpncpy_chk, (char *a, text_t b, size_t n, size_t room), CHECKED(stpncpy, a, b, n, room), n)
CHARGED(char *, __strncat_chk, (char *a, text_t b, size_t n, size_t room), CHECKED(strncat, a, b, n, room), strlen(a))
CHARGED(char *, __fgets_chk, (char *a, size_t room, int n, FILE *file), __fgets_chk(a, room, n, file), result ? (size_t)n : 0)
char *metered___fgets_unlocked_chk(char *a, size_t room, int n, FILE *file) { return metered___fgets_chk(a, room, n, file); }

CHARGED(int, __vfprintf_chk, (FILE *file, int level, text_t format, va_list rest), CHECKED(vfprintf, file, level, format, rest), printed(result))
CHARGED(int, __vdprintf_chk, (int file, int level, text_t format, va_list rest), __vdprintf_chk(file, level, format, rest), printed(result))
CHARGED(int, __vprintf_chk, (int level, text_t format, va_list rest), CHECKED(vprintf, level, format, rest), printed(result))
CHARGED(int, __vsprintf_chk, (char *a, int level, size_t room, text_t format, va_list rest), CHECKED(vsprintf, a, level, room, format, rest), printed(result))
CHARGED(int, __vsnprintf_chk, (char *a, size_t n, int level, size_t room, text_t format, va_list rest), CHECKED(vsnprintf, a, n, level, room, format, rest), printed(result))
VARIADIC(__fprintf_chk, (FILE *file, int level, text_t format, ...), metered___vfprintf_chk(file, level, format, rest))
VARIADIC(__dprintf_chk, (int file, int level, text_t format, ...), metered___vdprintf_chk(file, level, format, rest))
VARIADIC(__printf_chk, (int level, text_t format, ...), metered___vprintf_chk(level, format, rest))
VARIADIC(__sprintf_chk, (char *a, int level, size_t room, text_t format, ...), metered___vsprintf_chk(a, level, room, format, rest))
VARIADIC(__snprintf_chk, (char *a, size_t n, int level, size_t room, text_t format, ...), metered___vsnprintf_chk(a, n, level, room, format, rest))
#endif
/* clang-format on */

static int charged_warning(void (*print)(text_t, va_list), text_t format, va_list rest)
{
    va_list copy;

    va_copy(copy, rest);
    print(format, rest);
    if (format)
        charge(printed(vsnprintf(NULL, 0, format, copy)));
    va_end(copy);
    return 0;
}

VARIADIC(warn, (text_t format, ...), charged_warning(vwarn, format, rest))
VARIADIC(warnx, (text_t format, ...), charged_warning(vwarnx, format, rest))
/* NOLINTEND */

char *metered_strtok_r(char *text, text_t separators, char **rest)
{
    const char *start = text ? text : *rest;
    char *token = strtok_r(text, separators, rest);

    if (start)
        charge(searched(start, token));
    if (token)
        charge(strlen(token));
    return token;
}

char *metered_strtok(char *text, text_t separators)
{
    static char *rest;

    return metered_strtok_r(text, separators, &rest);
}

/* Its comparisons are the allocator's own code, and so counted. This is for its moves. */
void metered_qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    /* First, as a comparison may pass another toll. A move costs a unit, and its bytes. */
    for (uint64_t run = 1; run < count; run *= 2) {
        work_done += count;
        charge(count * size);
    }
    qsort(items, count, size, order);
}

/* ---- memlib clears the bytes that are given back ---- */

void *metered_mem_sbrk(intptr_t increment)
{
    void *old_break = mem_sbrk(increment);

    if (increment < 0 && old_break != (void *)-1)
        charge((size_t)-increment);
    return old_break;
}

void *metered_mem_sbrk_int(int increment)
{
    return metered_mem_sbrk(increment);
}

void *metered_simulated_sbrk(intptr_t increment)
{
    return metered_mem_sbrk(increment);
}

int metered_simulated_brk(void *end)
{
    if ((char *)end <= (char *)mem_heap_hi() && end >= mem_heap_lo())
        charge((size_t)((char *)mem_heap_hi() - (char *)end));
    return simulated_brk(end);
}

/* The bytes that a remap has cleared or copied: all if it moved, and otherwise those it added. */
static size_t remapped_bytes(const void *pages, const void *old, size_t old_size, size_t size)
{
    size_t room = old_size + -old_size % mem_pagesize();

    if (!pages || pages == MAP_FAILED)
        return 0;
    if (pages != old)
        return size;
    return size > room ? size - room : 0;
}

/* Pages are cleared as they are mapped. */
/* clang-format off */
CHARGED(void *, mem_map, (size_t n), mem_map(n), result ? n : 0)
CHARGED(void *, mem_remap, (void *a, size_t old, size_t n), mem_remap(a, old, n), remapped_bytes(result, a, old, n))
CHARGED(void *, simulated_mmap, (void *a, size_t n, int p, int f, int file, off_t at), simulated_mmap(a, n, p, f, file, at), result == MAP_FAILED ? 0 : n)
CHARGED(void *, simulated_mmap64, (void *a, size_t n, int p, int f, int file, int64_t at), simulated_mmap64(a, n, p, f, file, at), result == MAP_FAILED ? 0 : n)
CHARGED(void *, simulated_mremap, (void *a, size_t old, size_t n, int f), simulated_mremap(a, old, n, f), remapped_bytes(result, a, old, n))
/* clang-format on */

void metered_mem_init(void)
{
    charge(mem_heapsize());
    mem_init();
}

void metered_mem_reset_brk(void)
{
    charge(mem_heapsize());
    mem_reset_brk();
}

/* ---- Stand-ins for the functions that would spoil the count ---- */

/* A buffer of the allocator's would make printing a way to copy. Output is unbuffered already. */
int metered_setvbuf(void)
{
    return 0;
}

void metered_setbuf(void)
{
}

/* A seed for rand() that comes from this, or from the time, is the same on every run. */
int metered_getpid(void)
{
    return 1;
}

/* A unit of work passes for a nanosecond, so code that waits for the time to change goes on. */
enum { PER_SECOND = 1000000000, PER_MICROSECOND = 1000 };

static int64_t seconds(void)
{
    return 1 + (int64_t)(work_done / PER_SECOND);
}

static int32_t nanoseconds(void)
{
    return (int32_t)(work_done % PER_SECOND);
}

clock_t metered_clock(void)
{
    return (clock_t)(1 + work_done / (PER_SECOND / CLOCKS_PER_SEC));
}

time_t metered_time(time_t *now)
{
    if (now)
        *now = (time_t)seconds();
    return (time_t)seconds();
}

int metered_gettimeofday(struct timeval *now)
{
    if (now)
        *now = (struct timeval){(time_t)seconds(), nanoseconds() / PER_MICROSECOND};
    return 0;
}

int metered_clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){.tv_sec = (time_t)seconds(), .tv_nsec = nanoseconds()};
    return 0;
}

/* The same three in a 32-bit program with a 64-bit time_t, where every field takes 64 bits. */
int64_t metered___time64(int64_t *now)
{
    if (now)
        *now = seconds();
    return seconds();
}

int metered___gettimeofday64(int64_t *now)
{
    if (now) {
        now[0] = seconds();
        now[1] = nanoseconds() / PER_MICROSECOND;
    }
    return 0;
}

int metered___clock_gettime64(clockid_t clock, int64_t *now)
{
    (void)clock;
    now[0] = seconds();
    now[1] = nanoseconds();
    return 0;
}

/*
 * The C library, as a metered allocator gets it. Each call has passed a toll (src/compile/tolls.c),
 * which charged its price and checked its pointers. Those whose cost or reach grows with their
 * input then come here. No function here may read a byte that the real one would not: that could
 * crash.
 */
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
#include <wchar.h>

/* Only tolls call these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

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
        meter_charge(bytes);                                                                       \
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
        meter_charge(parsed(a, stop));                                                             \
        return result;                                                                             \
    }
#define WHOLE(type, name)                                                                          \
    PARSING(type, name, (text_t a, char **end, int base), name(a, &stop, base))
#define REAL(type, name) PARSING(type, name, (text_t a, char **end), name(a, &stop))

typedef const char *text_t;

/* Each of these is given the bytes at `a`, to write. */
#define WRITING(type, name, parameters, call, bytes)                                               \
    type metered_##name parameters                                                                 \
    {                                                                                              \
        meter_will_write(a, bytes);                                                                \
        meter_charge(bytes);                                                                       \
        return call;                                                                               \
    }

/* The rest that copy come down to this, so that no overlap can make one run on. */
static void charge_copy(void *to, const void *from, size_t size)
{
    meter_will_read(from, size);
    meter_will_write(to, size);
    meter_charge(size);
}

/* The two differ only under a sanitizer, which reports ranges that overlap in a copy. */
static void *copy_bytes(void *to, const void *from, size_t size)
{
    charge_copy(to, from, size);
    return mem_memcpy(to, from, size);
}

static void *move_bytes(void *to, const void *from, size_t size)
{
    charge_copy(to, from, size);
    return mem_memmove(to, from, size);
}

/* Returns `size`, for a function that reads that many bytes whatever they hold. */
static size_t bytes_read(const void *bytes, size_t size)
{
    meter_will_read(bytes, size);
    return size;
}

/* Copies at most `limit` bytes of a text, and then a NUL. Returns where that is. */
static char *copy_text(char *to, text_t from, size_t limit)
{
    size_t length = strnlen(from, limit);

    meter_will_write(to, length + 1);
    copy_bytes(to, from, length);
    to[length] = '\0';
    return to + length;
}

/* As stpncpy. */
static char *copy_padded(char *to, text_t from, size_t size)
{
    size_t length = strnlen(from, size);

    meter_will_write(to, size);
    meter_charge(size - length);
    copy_bytes(to, from, length);
    return memset(to + length, 0, size - length);
}

static char *end_of_text(char *text)
{
    size_t length = strlen(text);

    meter_charge(length);
    return text + length;
}

/* Its own output must not change the format, after the toll has found no %n in that. */
static int print_to_text(char *text, size_t room, text_t format, va_list rest)
{
    va_list measuring, printing;

    va_copy(measuring, rest);
    va_copy(printing, rest);
    meter_hide_trace(true);

    int length = vsnprintf(NULL, 0, format, measuring);
    size_t size = printed(length) < room ? printed(length) + 1 : room;

    meter_will_write(text, size);
    meter_require(!size || text + size <= format || text > format + strlen(format),
                  "printed over its own format");
    meter_charge(printed(length));
    vsnprintf(text, size, format, printing);
    meter_hide_trace(false);
    va_end(measuring);
    va_end(printing);
    return length;
}

/* The allocator may have made up the va_list, and printing writes to that. */
static int print_to_file(FILE *stream, int file, text_t format, va_list rest)
{
    va_list copy;

    va_copy(copy, rest);
    meter_hide_trace(true);

    int length = stream ? vfprintf(stream, format, copy) : vdprintf(file, format, copy);

    meter_hide_trace(false);
    va_end(copy);
    meter_charge(printed(length));
    return length;
}

/* Moves *format past a conversion, from just after its %. Returns the most that it can store. */
static size_t scanned_bytes(text_t *format, size_t input_length)
{
    char *at;
    size_t width = strtoul(*format, &at, 10), item = *at == 'l' ? sizeof(wchar_t) : 1;

    at += strspn(at, "hlLqjzt");

    char kind = *at;

    meter_require(kind && strchr("diouxXaAeEfFgGpnsc[", kind), "gave scanf an unusual format");
    if (kind == '[') {
        at += at[1] == '^' ? 2 : 1;
        at += *at != '\0'; /* the first of the set may be a ] */
        at += strcspn(at, "]");
    }
    *format = at + (*at != '\0');
    if (!strchr("sc[", kind))
        return 1; /* a number, which fits in the slack that any store is allowed */
    if (kind == 'c' && !width)
        return item;
    return item * ((width && width < input_length ? width : input_length) + 1);
}

/* Reads `text`, or else the stream. It goes by copies, which what it stores cannot change. */
static int scan(text_t text, FILE *stream, text_t format, va_list rest)
{
    char own_text[1024] = "", own_format[256];
    void *to[12] = {0};
    size_t count = 0, length = text ? strlen(text) : 0;
    va_list copy;

    meter_require(length < sizeof own_text && strlen(format) < sizeof own_format,
                  "gave scanf too long a text");
    memcpy(own_text, text ? text : "", length);
    strcpy(own_format, format);
    va_copy(copy, rest);
    for (text_t at = strchr(own_format, '%'); at; at = strchr(at, '%')) {
        bool is_skipped = *++at == '*';

        at += is_skipped;
        if (*at == '%') {
            at++;
            continue;
        }

        size_t size = scanned_bytes(&at, length);

        if (is_skipped)
            continue;
        meter_require(count < sizeof to / sizeof *to, "gave scanf too many arguments");
        to[count] = va_arg(copy, void *);
        meter_will_write(to[count++], size);
    }
    va_end(copy);
    meter_charge(length + strlen(format)); /* a stream does not say how much was read from it */
#define ALL_OF(a) a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]
    if (text)
        return sscanf(own_text, own_format, ALL_OF(to));
    return fscanf(stream, own_format, ALL_OF(to));
}

#define SAME(type, name, parameters, call)                                                         \
    type metered_##name parameters                                                                 \
    {                                                                                              \
        return call;                                                                               \
    }

/* clang-format off */
SAME(void *, memcpy, (void *a, const void *b, size_t n), copy_bytes(a, b, n))
SAME(void *, mem_memcpy, (void *a, const void *b, size_t n), copy_bytes(a, b, n))
SAME(void *, memmove, (void *a, const void *b, size_t n), move_bytes(a, b, n))
SAME(void *, mempcpy, (void *a, const void *b, size_t n), (char *)copy_bytes(a, b, n) + n)
SAME(void *, bcopy, (const void *a, void *b, size_t n), move_bytes(b, a, n))
WRITING(void *, memset, (void *a, int c, size_t n), mem_memset(a, c, n), n)
WRITING(void *, mem_memset, (void *a, int c, size_t n), mem_memset(a, c, n), n)
WRITING(void *, bzero, (void *a, size_t n), memset(a, 0, n), n)
WRITING(void *, explicit_bzero, (void *a, size_t n), memset(a, 0, n), n)
CHARGED(int, memcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), bytes_read(a, bytes_read(b, n)))
CHARGED(int, bcmp, (const void *a, const void *b, size_t n), memcmp(a, b, n), bytes_read(a, bytes_read(b, n)))
CHARGED(void *, memchr, (void *a, int c, size_t n), memchr(a, c, n), bytes_read(a, distance(a, result, n)))
CHARGED(void *, memrchr, (void *a, int c, size_t n), memrchr(a, c, n), bytes_read(a, n) - distance(a, result, 0))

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
SAME(char *, strcpy, (char *a, text_t b), (copy_text(a, b, SIZE_MAX), a))
SAME(char *, stpcpy, (char *a, text_t b), copy_text(a, b, SIZE_MAX))
SAME(char *, strcat, (char *a, text_t b), (copy_text(end_of_text(a), b, SIZE_MAX), a))
SAME(char *, strncpy, (char *a, text_t b, size_t n), (copy_padded(a, b, n), a))
SAME(char *, stpncpy, (char *a, text_t b, size_t n), copy_padded(a, b, n))
SAME(char *, strncat, (char *a, text_t b, size_t n), (copy_text(end_of_text(a), b, n), a))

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
WRITING(char *, fgets, (char *a, int n, FILE *file), fgets(a, n, file), printed(n))

SAME(int, vfprintf, (FILE *file, text_t format, va_list rest), print_to_file(file, -1, format, rest))
SAME(int, vdprintf, (int file, text_t format, va_list rest), print_to_file(NULL, file, format, rest))
SAME(int, vprintf, (text_t format, va_list rest), print_to_file(stdout, -1, format, rest))
SAME(int, vsprintf, (char *a, text_t format, va_list rest), print_to_text(a, SIZE_MAX, format, rest))
SAME(int, vsnprintf, (char *a, size_t n, text_t format, va_list rest), print_to_text(a, n, format, rest))
VARIADIC(fprintf, (FILE *file, text_t format, ...), metered_vfprintf(file, format, rest))
VARIADIC(dprintf, (int file, text_t format, ...), metered_vdprintf(file, format, rest))
VARIADIC(printf, (text_t format, ...), metered_vprintf(format, rest))
VARIADIC(sprintf, (char *a, text_t format, ...), metered_vsprintf(a, format, rest))
VARIADIC(snprintf, (char *a, size_t n, text_t format, ...), metered_vsnprintf(a, n, format, rest))

SAME(int, vsscanf, (text_t a, text_t format, va_list rest), scan(a, NULL, format, rest))
SAME(int, vfscanf, (FILE *file, text_t format, va_list rest), scan(NULL, file, format, rest))
SAME(int, vscanf, (text_t format, va_list rest), scan(NULL, stdin, format, rest))
VARIADIC(sscanf, (text_t a, text_t format, ...), metered_vsscanf(a, format, rest))
VARIADIC(fscanf, (FILE *file, text_t format, ...), metered_vfscanf(file, format, rest))
VARIADIC(scanf, (text_t format, ...), metered_vscanf(format, rest))

/* What _FORTIFY_SOURCE makes of the above. The meter's own check stands for that of the room. */
SAME(void *, __memcpy_chk, (void *a, text_t b, size_t n), metered_memcpy(a, b, n))
SAME(void *, __mempcpy_chk, (void *a, text_t b, size_t n), metered_mempcpy(a, b, n))
SAME(void *, __memmove_chk, (void *a, text_t b, size_t n), metered_memmove(a, b, n))
SAME(void *, __memset_chk, (void *a, int c, size_t n), metered_memset(a, c, n))
SAME(void *, __explicit_bzero_chk, (void *a, size_t n), metered_bzero(a, n))
SAME(char *, __strcpy_chk, (char *a, text_t b), metered_strcpy(a, b))
SAME(char *, __stpcpy_chk, (char *a, text_t b), metered_stpcpy(a, b))
SAME(char *, __strcat_chk, (char *a, text_t b), metered_strcat(a, b))
SAME(char *, __strncpy_chk, (char *a, text_t b, size_t n), metered_strncpy(a, b, n))
SAME(char *, __stpncpy_chk, (char *a, text_t b, size_t n), metered_stpncpy(a, b, n))
SAME(char *, __strncat_chk, (char *a, text_t b, size_t n), metered_strncat(a, b, n))

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
SAME(char *, __fgets_chk, (char *a, size_t room, int n, FILE *file), metered_fgets(a, n, file))
SAME(int, __vfprintf_chk, (FILE *file, int level, text_t format, va_list rest), metered_vfprintf(file, format, rest))
SAME(int, __vdprintf_chk, (int file, int level, text_t format, va_list rest), metered_vdprintf(file, format, rest))
SAME(int, __vprintf_chk, (int level, text_t format, va_list rest), metered_vprintf(format, rest))
SAME(int, __vsprintf_chk, (char *a, int level, size_t room, text_t format, va_list rest), metered_vsprintf(a, format, rest))
SAME(int, __vsnprintf_chk, (char *a, size_t n, int level, size_t room, text_t format, va_list rest), metered_vsnprintf(a, n, format, rest))
#pragma GCC diagnostic pop
SAME(char *, __fgets_unlocked_chk, (char *a, size_t room, int n, FILE *file), metered___fgets_chk(a, room, n, file))
VARIADIC(__fprintf_chk, (FILE *file, int level, text_t format, ...), metered___vfprintf_chk(file, level, format, rest))
VARIADIC(__dprintf_chk, (int file, int level, text_t format, ...), metered___vdprintf_chk(file, level, format, rest))
VARIADIC(__printf_chk, (int level, text_t format, ...), metered___vprintf_chk(level, format, rest))
VARIADIC(__sprintf_chk, (char *a, int level, size_t room, text_t format, ...), metered___vsprintf_chk(a, level, room, format, rest))
VARIADIC(__snprintf_chk, (char *a, size_t n, int level, size_t room, text_t format, ...), metered___vsnprintf_chk(a, n, level, room, format, rest))
/* clang-format on */

static int charged_warning(void (*print)(text_t, va_list), text_t format, va_list rest)
{
    va_list copy;

    va_copy(copy, rest);
    print(format, rest);
    if (format)
        meter_charge(printed(vsnprintf(NULL, 0, format, copy)));
    va_end(copy);
    return 0;
}

VARIADIC(warn, (text_t format, ...), charged_warning(vwarn, format, rest))
VARIADIC(warnx, (text_t format, ...), charged_warning(vwarnx, format, rest))
/* NOLINTEND */

char *metered_strtok_r(char *text, text_t separators, char **rest)
{
    char *start = text ? text : *rest;

    if (!start)
        return NULL;

    char *token = start + strspn(start, separators), *end = token + strcspn(token, separators);

    meter_charge((size_t)(end - start));
    *rest = *end ? end + 1 : end;
    if (*rest != end) {
        meter_will_write(end, 1);
        *end = '\0';
    }
    return token == end ? NULL : token;
}

char *metered_strtok(char *text, text_t separators)
{
    static char *rest;

    return metered_strtok_r(text, separators, &rest);
}

/* ---- Functions that call the allocator back ---- */

typedef int order_t(const void *, const void *);

typedef struct {
    const void *key;
    void *items;
    size_t count, size;
    order_t *order;
} search_t;

static void run_qsort(void *context)
{
    search_t *sort = context;

    qsort(sort->items, sort->count, sort->size, sort->order);
}

/* Its comparisons are the allocator's own code, and so counted. This is for its moves. */
void metered_qsort(void *items, size_t count, size_t size, order_t *order)
{
    meter_will_write(items, size && count > SIZE_MAX / size ? SIZE_MAX : count * size);

    /* First, as a comparison may pass another toll. A move costs a unit, and its bytes. */
    for (uint64_t run = 1; run < count; run *= 2) {
        work_done += count;
        meter_charge(count * size);
    }
    meter_call_out(run_qsort, &(search_t){NULL, items, count, size, order});
}

static void run_bsearch(void *context)
{
    search_t *search = context;

    search->items = bsearch(search->key, search->items, search->count, search->size, search->order);
}

void *metered_bsearch(const void *key, void *items, size_t count, size_t size, order_t *order)
{
    search_t search = {key, items, count, size, order};

    meter_call_out(run_bsearch, &search);
    return search.items;
}

static void run_once(void *function)
{
    (*(void (**)(void))function)();
}

/* There is one thread. PTHREAD_ONCE_INIT is 0. */
int metered_pthread_once(int *done, void (*function)(void))
{
    if (!*done) {
        *done = 1;
        meter_call_out(run_once, &function);
    }
    return 0;
}

/* ---- memlib clears the bytes that are given back ---- */

void *metered_mem_sbrk(intptr_t increment)
{
    void *old_break = mem_sbrk(increment);

    if (increment < 0 && old_break != (void *)-1)
        meter_charge((size_t)-increment);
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
        meter_charge((size_t)((char *)mem_heap_hi() - (char *)end));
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
    meter_charge(mem_heapsize());
    mem_init();
}

void metered_mem_reset_brk(void)
{
    meter_charge(mem_heapsize());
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

/* Nothing that a lab allocator may call returns memory of libc's, whose free would abort too. */
void metered_free(void *memory)
{
    if (orders.foreign)
        free(memory);
    else if (memory)
        abort();
}

/* The clocks of a 32-bit program with a 64-bit time_t, where every field takes 64 bits. */
int64_t metered___time64(int64_t *now)
{
    int64_t seconds = time(NULL);

    if (now)
        *now = seconds;
    return seconds;
}

int metered___gettimeofday64(int64_t *now)
{
    struct timeval moment;

    gettimeofday(&moment, NULL);
    if (now) {
        now[0] = moment.tv_sec;
        now[1] = moment.tv_usec;
    }
    return 0;
}

int metered___clock_gettime64(clockid_t clock, int64_t *now)
{
    (void)clock;
    metered___gettimeofday64(now);
    now[1] *= 1000;
    return 0;
}

/*
 * Times library calls, and prints each beside its price in src/compile/prices.c. An arrow marks
 * a price that is off by more than a factor of two.
 *
 * An allocator needs a call's answer before it can go on, so here each call waits for the last.
 * Compile it with -fno-builtin. The compiler's helpers for 64-bit numbers need -m32.
 */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compile/compile.h"
#include "worker/space.h"

/* A long input is as large as a heap, and so does not fit the nearest caches. */
enum { ROUNDS = 25, CALLS = 1000, LONG_CALLS = 4, SHORT = 8, LONG = 1 << 20 };

static volatile size_t unknown_zero;
static volatile double sink;
static char digits[LONG + 1], same_digits[LONG + 1], room[2 * LONG + 1];
static double unit; /* nanoseconds */

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The nanoseconds that `x = step` takes, in the fastest round. `zero` hides from the compiler. */
#define TIME(type, first, calls, step)                                                             \
    ({                                                                                             \
        double best = INFINITY;                                                                    \
        for (int turn = 0; turn < ROUNDS; turn++) {                                                \
            double before = now(), start = now();                                                  \
            type zero = (type)unknown_zero, x = (type)(first) + zero;                              \
            for (int i = 0; i < (calls); i++)                                                      \
                x = (step);                                                                        \
            sink = (double)x;                                                                      \
            best = fmin(best, (now() - start - fmin(start - before, 300)) / (calls));              \
        }                                                                                          \
        best;                                                                                      \
    })

/* In `call`, x is a size, and TEXT is a string of that many digits. */
#define TIME_CALL(size, calls, call) TIME(size_t, size, calls, (size) + ((size_t)(call)&zero))
#define TEXT (digits + LONG - x)
#define SAME_TEXT (same_digits + LONG - x)

static void show(const char *name, const char *what, double nanoseconds, unsigned listed)
{
    double measured = fmax(nanoseconds / unit, 1); /* a price is a whole number */
    bool is_close = measured <= 2 * listed && listed <= 2 * measured;

    printf("%-20s %-7s %9.1f measured %6u listed%s\n", name, what, measured, listed,
           is_close ? "" : "  <-");
}

static void show_call(const char *name, double nanoseconds)
{
    show(name, "a call", nanoseconds, price_of(name)->per_call);
}

static void show_sized(const char *name, double short_call, double long_call)
{
    show_call(name, short_call);
    show(name, "a KiB", (long_call - short_call) * 1024 / LONG, price_of(name)->per_kib);
}

#define FIXED(name, ...) show_call(#name, TIME_CALL(SHORT, CALLS, name(__VA_ARGS__)))
#define VOID(name, ...) show_call(#name, TIME_CALL(SHORT, CALLS, (name(__VA_ARGS__), 0)))
#define SIZED_AS(name, call)                                                                       \
    show_sized(#name, TIME_CALL(SHORT, CALLS, call), TIME_CALL(LONG, LONG_CALLS, call))
#define SIZED(name, ...) SIZED_AS(name, name(__VA_ARGS__))

/* The sum and product that chain the calls are timed alone too, and taken off. */
#define REAL(type, name, first, ...)                                                               \
    show_call(#name, TIME(type, first, CALLS, (type)(first) + (type)name(__VA_ARGS__) * zero) -    \
                         TIME(type, first, CALLS, (type)(first) + x * zero))
#define LIBM(name, first, ...)                                                                     \
    REAL(double, name, first, __VA_ARGS__);                                                        \
    REAL(float, name##f, first, __VA_ARGS__);                                                      \
    REAL(long double, name##l, first, __VA_ARGS__)

/* clang-format off */
/* NOLINTBEGIN: the unsafe functions have prices too */
static void time_memlib(void)
{
    mem_start(&(mem_setup_t){.limit = 2 * LONG, .prefault = 2 * LONG});
    FIXED(mem_heap_lo); FIXED(mem_heap_hi); FIXED(mem_heapsize); FIXED(mem_pagesize);
    FIXED(mem_read, TEXT, x); VOID(mem_write, room, x, x);
    FIXED(mem_sbrk, (intptr_t)x);
    SIZED(mem_memcpy, room, digits, x); SIZED(mem_memset, room, 0, x);
    SIZED_AS(mem_reset_brk, (mem_sbrk((intptr_t)x), mem_reset_brk(), 0));
    show_call("mem_deinit", TIME_CALL(SHORT, CALLS, (mem_deinit(), mem_init(), 0)));
}

static void time_strings(void)
{
    SIZED(memmove, room, digits, x); SIZED(memset, room, 0, x); SIZED(memcmp, TEXT, SAME_TEXT, x);
    SIZED(memchr, TEXT, 'a', x); SIZED(strlen, TEXT); SIZED(strchr, TEXT, 'a');
    SIZED(strrchr, TEXT, 'a'); SIZED(strcpy, room, TEXT); SIZED(strncpy, room, TEXT, x);
    SIZED(strcmp, TEXT, SAME_TEXT); SIZED(strncmp, TEXT, SAME_TEXT, x);
    SIZED_AS(strcat, (*room = 0, strcat(room, TEXT)));
    SIZED(strcasecmp, TEXT, SAME_TEXT); SIZED(strstr, TEXT, "ab"); SIZED(strspn, TEXT, "01");
    SIZED(strcspn, TEXT, "ab"); SIZED(strpbrk, TEXT, "ab"); SIZED(strtok, TEXT, "ab");
    SIZED(atoi, TEXT); SIZED(strtol, TEXT, NULL, 10); SIZED_AS(strtod, strtod(TEXT, NULL) > 0);
    SIZED(sscanf, TEXT, "%*d"); SIZED(snprintf, room, sizeof room, "%.*d", (int)x, 1);
    show_call("isdigit", TIME_CALL(SHORT, CALLS, (isdigit)((int)x)));
    FIXED(strerror, (int)x);
}

/* A worker's output is unbuffered, so each of these makes a system call. */
static void time_streams(void)
{
    FILE *null = fopen("/dev/null", "r+"), *zeros = fopen("/dev/zero", "r");

    setvbuf(null, NULL, _IONBF, 0);
    SIZED(fprintf, null, "%.*d", (int)x, 1);
    FIXED(fputs, TEXT, null); FIXED(fwrite, TEXT, 1, x, null); FIXED(fputc, (int)x, null);
    FIXED(write, fileno(null), TEXT, x); FIXED(fflush, null); FIXED(fileno, null);
    FIXED(isatty, fileno(null)); FIXED(fscanf, null, "%*d");
    FIXED(getc, zeros); SIZED(fgets, room, (int)x, zeros);
    show_call("fopen", TIME_CALL(SHORT, CALLS, fclose(fopen("/dev/null", "r"))) / 2);
}

static int as_equal(const void *a, const void *b) { return a == b; }

static void time_the_rest(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct timespec moment;

    FIXED(abs, (int)x); FIXED(ffs, (int)x); FIXED(getpagesize); VOID(free, NULL);
    show_call("ldiv", TIME_CALL(SHORT, CALLS, ldiv((long)x, 3).quot));
    FIXED(rand); FIXED(rand_r, (void *)room); VOID(srand, (unsigned)x);
    FIXED(time, NULL); FIXED(clock); FIXED(clock_gettime, CLOCK_MONOTONIC, &moment); FIXED(getpid);
    FIXED(sysconf, _SC_PAGESIZE); FIXED(getenv, "DEBUG"); FIXED(__errno_location);
    show_call("usleep", TIME_CALL(SHORT, LONG_CALLS, usleep(1)));
    show_call("pthread_mutex_lock",
              TIME_CALL(SHORT, CALLS, pthread_mutex_lock(&mutex) + pthread_mutex_unlock(&mutex)) / 2);
    VOID(qsort, room, 2, x, as_equal);
}

static void time_libm(void)
{
    int power;

    LIBM(fabs, 100.3, x); LIBM(copysign, 100.3, x, -1); LIBM(fmin, 100.3, x, 7); LIBM(fmax, 100.3, x, 7);
    LIBM(fdim, 100.3, x, 7); LIBM(fma, 100.3, x, x, 7); LIBM(ceil, 100.3, x); LIBM(floor, 100.3, x);
    LIBM(trunc, 100.3, x); LIBM(rint, 100.3, x); LIBM(nearbyint, 100.3, x); LIBM(round, 100.3, x);
    LIBM(lrint, 100.3, x); LIBM(llrint, 100.3, x); LIBM(lround, 100.3, x); LIBM(llround, 100.3, x);
    LIBM(logb, 100.3, x); LIBM(ilogb, 100.3, x); LIBM(frexp, 100.3, x, &power);
    LIBM(modf, 100.3, x, (void *)room); LIBM(ldexp, 100.3, x, 3); LIBM(scalbn, 100.3, x, 3);
    LIBM(nextafter, 100.3, x, 7); LIBM(fmod, 100.3, x, 7); LIBM(remainder, 100.3, x, 7);
    LIBM(sqrt, 100.3, x); LIBM(cbrt, 100.3, x); LIBM(hypot, 100.3, x, 7); LIBM(pow, 100.3, x, 0.3F);
    LIBM(log, 100.3, x); LIBM(log2, 100.3, x); LIBM(log10, 100.3, x); LIBM(log1p, 100.3, x);
    LIBM(exp, 5.3, x); LIBM(exp2, 5.3, x); LIBM(exp10, 5.3, x); LIBM(expm1, 5.3, x);
    LIBM(sin, 5.3, x); LIBM(cos, 5.3, x); LIBM(tan, 5.3, x); LIBM(asin, 0.3, x); LIBM(acos, 0.3, x);
    LIBM(atan, 5.3, x); LIBM(atan2, 5.3, x, 7); LIBM(sinh, 5.3, x); LIBM(cosh, 5.3, x);
    LIBM(tanh, 5.3, x); LIBM(asinh, 5.3, x); LIBM(acosh, 5.3, x); LIBM(atanh, 0.3, x);
    LIBM(erf, 0.3, x); LIBM(erfc, 0.3, x); LIBM(lgamma, 5.3, x); LIBM(tgamma, 5.3, x);
}

#define HELPER(name, result) show_call(#name, TIME_CALL(SHORT, CALLS, result))

static void time_helpers(void)
{
    volatile uint64_t large = 1ULL << 36, divisor = 4099;

    HELPER(__udivdi3, (large + x) / divisor); HELPER(__umoddi3, (large + x) % divisor);
    HELPER(__divdi3, (int64_t)(large + x) / (int64_t)divisor);
    HELPER(__moddi3, (int64_t)(large + x) % (int64_t)divisor);
    HELPER(__popcountdi2, __builtin_popcountll(large + x));
    HELPER(__ctzdi2, __builtin_ctzll(large + x)); HELPER(__ffsdi2, __builtin_ffsll((int64_t)(large + x)));
}
/* NOLINTEND */
/* clang-format on */

int main(void)
{
    memset(digits, '0', LONG);
    memset(same_digits, '0', LONG);

    /* A unit of work is three cycles here. */
    unit = TIME(size_t, 3, 100 * CALLS, x * x);
    printf("a unit is %.2f ns\n", unit);
    if (sizeof(void *) == 4) {
        time_helpers();
    } else {
        time_memlib();
        time_strings();
        time_streams();
        time_the_rest();
        time_libm();
    }
    return 0;
}

/* The library functions that an allocator may call, and what the work meter charges for each. */
#include "compile/compile_private.h"

#include <ctype.h>
#include <string.h>

/*
 * The rules allow a name if it is in this table, and the work meter charges what the table says.
 * It lists what is allowed, as there are too many ways to get memory to list.
 *
 * `make bench T=prices` prints measurements beside these prices. Functions that take about as long
 * share a row. A row with a price per KiB, or that is `replaced`, needs a function for each of its
 * names in src/worker/library.c. A function that is given a pointer needs a row in tolls.c.
 */

/* clang-format off */
#define FIXED(names, per_call) {names, per_call, 0, false}
#define SIZED(names, per_call, per_kib) {names, per_call, per_kib, false}
#define REPLACED(names, per_call) {names, per_call, 0, true}
/* clang-format on */

static const price_t PRICES[] = {
    /* memlib */
    FIXED("mem_heap_lo mem_heap_hi mem_heapsize mem_pagesize gc_note_collection", 2),
    FIXED("mem_read mem_write mem_is_mapped", 6),
    SIZED("mem_sbrk mem_sbrk_int mem_memcpy mem_memset", 4, 32),
    SIZED("mem_init mem_reset_brk", 11, 32),
    FIXED("mem_deinit", 5000),
    SIZED("simulated_sbrk", 4, 32),
    SIZED("simulated_brk", 6, 32),
    SIZED("mem_map mem_remap simulated_mmap simulated_mmap64 simulated_mremap", 30, 32),
    FIXED("mem_unmap simulated_munmap simulated_open simulated_open64 simulated_close", 30),

    /* There is one thread, so a lock is never contended. */
    FIXED("pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock "
          "pthread_mutex_unlock pthread_mutexattr_init pthread_mutexattr_settype "
          "pthread_mutexattr_destroy simulated_getrlimit",
          8),
    REPLACED("pthread_once", 8),
    FIXED("pthread_spin_init pthread_spin_destroy pthread_spin_lock pthread_spin_trylock "
          "pthread_spin_unlock pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock "
          "pthread_rwlock_tryrdlock pthread_rwlock_wrlock pthread_rwlock_trywrlock "
          "pthread_rwlock_unlock",
          8),
    FIXED("simulated_pthread_* simulated_sched_getcpu pthread_equal", 3),
    FIXED("sched_yield", 200),

    /* Bytes and strings. Filling and searching cost what copying does, but can be faster. */
    SIZED("memcpy mempcpy memmove memset bcopy bzero explicit_bzero __memcpy_chk __mempcpy_chk "
          "__memmove_chk __memset_chk __explicit_bzero_chk",
          4, 32),
    SIZED("memcmp bcmp memchr memrchr strlen strnlen strchr strrchr index rindex strcmp strncmp "
          "strstr strcpy stpcpy strncpy stpncpy strcat strncat __strcpy_chk __stpcpy_chk "
          "__strncpy_chk __stpncpy_chk __strcat_chk __strncat_chk",
          6, 32),
    SIZED("strcasecmp strncasecmp strspn strcspn strpbrk strtok strtok_r", 9, 60),
    SIZED("atoi atol atoll strtol strtoll strtoul strtoull strtoimax strtoumax", 22, 1500),
    SIZED("atof strtod strtof strtold", 22, 400),
    FIXED("isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace "
          "isupper isxdigit tolower toupper toascii",
          3),
    FIXED("__ctype_*_loc __errno_location", 2),
    FIXED("strerror", 80),

    /* Printing, which is unbuffered and so makes a system call */
    SIZED("sprintf snprintf vsprintf vsnprintf __sprintf_chk __snprintf_chk __vsprintf_chk "
          "__vsnprintf_chk",
          70, 600),
    SIZED("printf fprintf dprintf vprintf vfprintf vdprintf warn warnx __printf_chk __fprintf_chk "
          "__dprintf_chk __vprintf_chk __vfprintf_chk __vdprintf_chk",
          420, 600),
    SIZED("puts fputs fwrite write perror", 320, 32),
    FIXED("putc fputc putchar __overflow isatty", 320),
    FIXED("fflush", 17),
    FIXED("fileno feof ferror clearerr", 3),
    REPLACED("setbuf setvbuf", 17),
    FIXED("fopen fopen64 fclose", 1700),

    /* Reading, and pausing to read what was printed */
    FIXED("getc fgetc getchar __uflow", 4),
    SIZED("fgets __fgets_chk __fgets_unlocked_chk", 24, 120),
    SIZED("sscanf vsscanf scanf vscanf fscanf vfscanf", 60, 3000),
    FIXED("sleep usleep pause", 25000),

    /* The end of a replay, which nobody waits for */
    FIXED("__assert __assert_fail __assert_perror_fail __stack_chk_fail __stack_chk_fail_local "
          "abort exit _exit _Exit err errx",
          1),
    FIXED("raise", 320),
    FIXED("atexit __cxa_atexit", 17),

    /* The rest that gives no memory */
    FIXED("abs labs llabs ffs ffsl ffsll getpagesize __getpagesize", 2),
    REPLACED("free", 2),
    FIXED("div ldiv lldiv rand_r pthread_mutex_*", 5),
    REPLACED("bsearch", 5),
    FIXED("sysconf __sysconf", 8),
    FIXED("rand random", 17),
    FIXED("srand srandom", 600),
    FIXED("getenv", 35),
    SIZED("qsort", 20, 32),
    FIXED("time", 4),
    REPLACED("__time64", 4),
    FIXED("gettimeofday clock_gettime", 30),
    REPLACED("__gettimeofday64 __clock_gettime64", 30),
    FIXED("getpid", 200),
    FIXED("clock", 680),

    /* libm. A compiler often writes out the cheapest of these in place of a call. */
    FIXED("fabs fabsf copysign copysignf fmin fminf fmax fmaxf fdim fdimf fma fmaf ceil ceilf "
          "floor floorf trunc truncf rint rintf nearbyint nearbyintf",
          2),
    FIXED("round roundf lround lroundf llround llroundf lrint lrintf llrint llrintf logb logbf "
          "ilogb ilogbf frexp frexpf modf modff ldexp ldexpf scalbn scalbnf nextafter nextafterf "
          "sqrt sqrtf __fpclassify* __signbit* __isnan* __isinf* __finite*",
          5),
    FIXED("exp expf exp2 exp2f exp10f logf log2f fmod fmodf hypotf fabsl copysignl rintl logbl",
          10),
    FIXED("log log2 remainder remainderf sinf cosf asin asinf acos acosf cosh coshf erf erff erfc "
          "erfcf fminl fmaxl fdiml lrintl llrintl lroundl llroundl frexpl",
          15),
    FIXED("log10 log10f exp10 powf hypot sin cos sincosf atan atanf acoshf asinhf roundl ilogbl "
          "modfl ldexpl scalbnl nextafterl sqrtl",
          22),
    FIXED("pow log1p log1pf expm1 expm1f cbrt cbrtf tan tanf sincos atan2 atan2f asinh acosh atanh "
          "atanhf lgamma lgammaf lgamma_r lgammaf_r fmodl remainderl _ZGV*[0-9]v_* "
          "_ZGV*[0-9]vv_*", /* of one or two vectors, and no pointers */
          30),
    FIXED("sinh sinhf tanh tanhf tgamma tgammaf __gamma_r_finite __gamma[fl]_r_finite logl log2l "
          "log10l log1pl expl "
          "exp2l exp10l expm1l hypotl asinl erfl erfcl",
          50),
    FIXED("ceill floorl truncl nearbyintl cbrtl acosl atanl atan2l sinhl coshl tanhl asinhl acoshl "
          "atanhl lgammal lgammal_r",
          90),
    FIXED("sinl cosl tanl sincosl tgammal", 240),
    FIXED("powl fmal", 550),

    /* What compilers call by themselves: arithmetic that the processor lacks, and atomics */
    FIXED("__*[sdtx][ifc][234] __fix* __float* __aarch64_*[0-9]_* __cpu_indicator_init", 6),

    /* Not functions, but for the meter's own */
    FIXED("stdin stdout stderr signgam __stack_chk_guard __cpu_model __cpu_features2 __dso_handle "
          "verbose _GLOBAL_OFFSET_TABLE_ " HOOK_PREFIX "*",
          0),
};

/* The ways in which glibc's headers respell a function, while its arguments stay the same. */
static const struct {
    const char *prefix, *names, *suffix;
} SPELLINGS[] = {
    {"", "*", ""},
    {"__isoc99_", "*scanf", ""},
    {"__isoc23_", "*scanf strto*", ""},
    {"_IO_", "putc getc feof ferror", ""},
    {"__", "*", "_finite"},
    {"", "*putc putchar *getc getchar fputs fwrite fgets fflush fileno feof ferror clearerr",
     "_unlocked"},
};

static const price_t *row_of(const char *name)
{
    for (size_t i = 0; i < COUNT(PRICES); i++)
        if (text_matches(name, PRICES[i].names))
            return &PRICES[i];
    return NULL;
}

char *listed_name(const char *symbol)
{
    /* Assembly can give a symbol any name, and a pattern must not let that into a toll. */
    for (const char *at = symbol; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return NULL;

    for (size_t i = 0; i < COUNT(SPELLINGS); i++) {
        if (!text_starts(symbol, SPELLINGS[i].prefix))
            continue;

        const char *rest = symbol + strlen(SPELLINGS[i].prefix);

        if (!text_ends(rest, SPELLINGS[i].suffix))
            continue;

        char *name = text_part(rest, strlen(rest) - strlen(SPELLINGS[i].suffix));

        if (text_matches(name, SPELLINGS[i].names) && row_of(name))
            return name;
    }
    return NULL;
}

const price_t *price_of(const char *symbol)
{
    char *name = listed_name(symbol);

    return name ? row_of(name) : NULL;
}

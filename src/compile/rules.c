#include "compile/rules.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

/* Shell patterns. It lists what is allowed, as there are too many ways to get memory to list. */
static const char ALLOWED[] =
    "mem_sbrk mem_sbrk_int mem_heap_lo mem_heap_hi mem_heapsize mem_pagesize mem_init mem_deinit "
    "mem_reset_brk mem_memcpy mem_memset mem_read mem_write gc_note_collection "
    /* strings */
    "memcpy memmove memset memcmp memchr memrchr mempcpy bcopy bzero bcmp explicit_bzero st[pr]cpy "
    "st[pr]ncpy strlen strnlen strcat strncat strcmp strncmp strcasecmp strncasecmp strchr strrchr "
    "index rindex strstr strspn strcspn strpbrk strtok strtok_r strerror strto[dfl] strtoll "
    "strtoul strtoull __isoc*_strto* ato[fil] atoll isalnum isalpha isdigit islower isupper "
    "isprint isspace isxdigit tolower toupper __ctype_*_loc "
    /* printing, and pausing to read what was printed */
    "printf [fsd]printf snprintf vprintf v[fsd]printf vsnprintf __printf_chk __[fs]printf_chk "
    "puts fputs putc fputc putchar fwrite fflush perror write stdin stdout stderr setbuf setvbuf "
    "fopen fopen64 fclose getc fgetc getchar fgets scanf sscanf __isoc*scanf sleep usleep pause "
    /* giving up */
    "__assert* abort exit _exit _Exit atexit __cxa_atexit raise err errx warn warnx "
    "__errno_location __stack_chk_* "
    /* the rest that gives no memory */
    "abs labs llabs div ldiv ffs ffsl ffsll rand rand_r srand random srandom qsort bsearch time "
    "clock gettimeofday clock_gettime getpagesize sysconf getpid getenv isatty fileno free "
    "pthread_mutex_* "
    /* what compilers call by themselves */
    "__*[sdt][if][234] __fix* __float* __aarch64_* __atomic_* __cpu_* _GLOBAL_OFFSET_TABLE_ "
    "__dso_handle __sanitizer_cov_trace_pc metered_*";

/* Of those, the ones whose cost grows with their input, and that the work meter does not charge. */
static const char UNCHARGED[] = "explicit_bzero stpncpy index rindex strtok* strto* __isoc*_strto* "
                                "atof atoll *sscanf dprintf vdprintf __*printf_chk __atomic_*[a-z]";

/* Each also with f or l at the end. */
static const char MATHEMATICS[] =
    "log log2 log10 log1p logb ilogb exp exp2 exp10 expm1 pow sqrt cbrt hypot ceil floor round "
    "lround llround trunc rint lrint llrint nearbyint fabs fmod remainder fmin fmax fdim fma frexp "
    "ldexp scalbn modf copysign nextafter sin cos tan sincos asin acos atan atan2 sinh cosh tanh "
    "asinh acosh atanh erf erfc lgamma tgamma";

static const struct {
    const char *names, *reason;
} FORBIDDEN[] = {
    {"*alloc *allocarray *memalign strdup strndup *asprintf open_memstream getline getdelim",
     "takes memory from the C library"},
    {"*mmap* mremap munmap mprotect shm* *sbrk brk",
     "takes memory from the system instead of from mem_sbrk"},
};

static bool matches(const char *patterns, const char *name)
{
    SCOPED_STRINGS strings_t list = {0};

    strings_split(&list, patterns, " ");
    for (size_t i = 0; i < list.count; i++)
        if (fnmatch(list.items[i], name, 0) == 0)
            return true;
    return false;
}

bool rules_allow(const char *name)
{
    bool has_suffix = text_ends(name, "f") || text_ends(name, "l");
    SCOPED char *stem = must_have(strndup(name, strlen(name) - has_suffix));

    return matches(ALLOWED, name) || matches(MATHEMATICS, name) || matches(MATHEMATICS, stem);
}

static bool refuse_call(const char *name)
{
    for (size_t i = 0; i < COUNT(FORBIDDEN); i++)
        if (matches(FORBIDDEN[i].names, name))
            return fail("it calls %s, which %s", name, FORBIDDEN[i].reason);
    return fail("it uses %s; an allocator may use only memlib, printing, asserts, string functions "
                "and libm",
                name);
}

static bool globals_fit(const symbols_t *symbols, uint64_t limit, const symbol_t **largest)
{
    enum { MOST_PADDING = 32 }; /* that a compiler puts before a variable */
    uint64_t named = 0, excused = 0;

    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        if (!strchr("bBdDgGsSCvV", it->type))
            continue;
        excused += MOST_PADDING;
        if (text_equal(it->name, "team") && it->size <= 16 * sizeof(uint64_t)) {
            excused += it->size;
            continue;
        }
        named += it->size;
        if (!*largest || it->size > (*largest)->size)
            *largest = it;
    }

    /* Assembly or a compound literal can make data that has no name. */
    uint64_t bytes = symbols->data_bytes > named + excused ? symbols->data_bytes : named;

    if (bytes <= limit)
        return true;
    fail("it has %s bytes of writable globals, and the limit (--max-globals) is %s",
         text_count(bytes).text, text_count(limit).text);
    return *largest && fail("%s; the largest is %s, with %s", fail_message(), (*largest)->name,
                            text_count((*largest)->size).text);
}

bool rules_kept(const symbols_t *symbols, const settings_t *settings, const symbol_t **culprit)
{
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        *culprit = it;
        if (symbol_is_undefined(it) && !rules_allow(it->name))
            return refuse_call(it->name);
        if (symbol_is_undefined(it) && settings->meter == METER_WORK &&
            matches(UNCHARGED, it->name))
            return fail("it calls %s, which the work meter cannot count", it->name);
    }
    *culprit = NULL;
    return globals_fit(symbols, settings->max_globals, culprit);
}

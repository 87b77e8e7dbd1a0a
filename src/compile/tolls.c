/*
 * A toll is a few hooks between a metered allocator and a library function, which has none in it:
 *
 *     call frexp  ->  toll.frexp: charge 5 units; may it write to its second argument? goto frexp
 *
 * It changes no argument, so one text serves functions of every type, which C cannot do.
 */
#include "compile/compile_private.h"

#include <assert.h>
#include <string.h>

#include "shared/shared.h"

/*
 * What each function does with its arguments, as far as its last pointer. The first row that fits
 * counts. Where the bytes depend on another argument, src/worker/library.c checks them.
 *
 *     r  reads there        s  a stream               m  a mutex       -      any other word
 *     w  writes a little    p  a format for printf    c  calls it      F D L  float to long double
 */
static const struct {
    const char *names, *arguments;
    unsigned bits; /* the only word size at which the row holds, or 0 */
} POINTERS[] = {
    {"mem_read memchr memrchr strlen strnlen strchr strrchr index rindex ato* *sscanf", "r", 0},
    {"simulated_open simulated_open64", "r", 0},
    {"*cmp strstr str*spn strpbrk strtok", "rr", 0},
    {"strtok_r", "rrw", 0},
    {"strto*", "rw", 0},
    {"mem_write rand_r time __time64 __gettimeofday64 pthread_mutexattr_* pthread_mutex_init", "w",
     0},
    {"gettimeofday", "ww", 0},
    {"clock_gettime __clock_gettime64 simulated_getrlimit", "-w", 0},
    {"pthread_mutex_*prioceiling", "m-w", 0},
    {"pthread_mutex_*", "m", 0},

    {"pthread_spin_* pthread_rwlock_*", "w", 0},
    {"pthread_once simulated_pthread_key_create", "wc", 0},
    {"atexit __cxa_atexit", "c", 0},
    {"qsort", "---c", 0},
    {"bsearch", "----c", 0},

    {"printf vprintf warn warnx", "p", 0},
    {"fprintf vfprintf", "sp", 0},
    {"sprintf vsprintf dprintf vdprintf err errx __printf_chk __vprintf_chk", "-p", 0},
    {"snprintf vsnprintf __*dprintf_chk", "--p", 0},
    {"__*fprintf_chk", "s-p", 0},
    {"__*sprintf_chk", "---p", 0},
    {"__*snprintf_chk", "----p", 0},
    {"fflush fileno feof ferror clearerr fclose getc fgetc __uflow __overflow *fscanf", "s", 0},
    {"putc fputc fputs", "-s", 0},
    {"fgets", "--s", 0},
    {"fwrite __fgets*", "---s", 0},

    {"frexp modf lgamma_r __gamma_r_finite", "Dw", 0},
    {"frexpf modff lgammaf_r __gammaf_r_finite", "Fw", 0},
    {"frexpl modfl lgammal_r __gammal_r_finite", "Lw", 0},
    {"sincos", "Dww", 0},
    {"sincosf", "Fww", 0},
    {"sincosl", "Lww", 0},

    /* The compiler's own. A result that fits in no register goes where a first argument says. */
    {"__aarch64_cas16_*", "----w", 0},
    {"__aarch64_cas*", "--w", 0},
    {"__aarch64_*", "-w", 0},
    {"__*divmoddi4", "--w", 64},
    {"__*divmod?i4", "----w", 0},
    {"div ldiv lldiv __*[dxt]c3 __*tf3 __negtf2 __fabstf2 __extend*tf2 __powitf2 __float*tf", "w",
     32},
#ifdef __x86_64__
    {"__*tc3", "w", 64},
#endif
};

/* Beyond the end of each section of globals, so that a store need only start within them. */
enum { SLACK = 64 };

static const char *arguments_of(const char *name, unsigned bits)
{
    for (size_t i = 0; i < COUNT(POINTERS); i++)
        if ((!POINTERS[i].bits || POINTERS[i].bits == bits) &&
            text_matches(name, POINTERS[i].names))
            return POINTERS[i].arguments;
    return "";
}

static void write_toll(const char *symbol, const price_t *price, unsigned bits, FILE *stream)
{
    static const char letters[] = "rwspmc";
    static const hook_kind_t kinds[] = {HOOK_SOURCE, HOOK_RESULT, HOOK_STREAM,
                                        HOOK_FORMAT, HOOK_MUTEX,  HOOK_CALLBACK};
    char *name = listed_name(symbol);
    hook_t toll = {HOOK_TOLL, PROCESSOR.fetch_argument(NULL, bits), price->per_kib};

    assert(name);
    fprintf(stream, ".globl toll.%s\ntoll.%s:\n\t.cfi_startproc\n", symbol, symbol);
    PROCESSOR.write_hook(&toll, price->per_call * TICKS_PER_UNIT, bits, stream);

    const char *arguments = arguments_of(name, bits);

    for (size_t i = 0; arguments[i]; i++) {
        const char *letter = strchr(letters, arguments[i]);
        char *fetch = PROCESSOR.fetch_argument(text_part(arguments, i), bits);

        if (letter)
            PROCESSOR.write_hook(&(hook_t){kinds[letter - letters], fetch, 0}, 0, bits, stream);
    }
    if (price->per_kib || price->replaced)
        fprintf(stream, "\t%s metered_%s\n", PROCESSOR.jump, name);
    else
        fprintf(stream, "\t%s %s\n", PROCESSOR.jump, symbol);
    fputs("\t.cfi_endproc\n", stream);
}

char *tolls_for(const symbols_t *symbols, unsigned bits, strings_t *renames)
{
    strings_t tolls = {0};
    char *assembly;
    FILE *stream = text_stream(&assembly);

    fprintf(stream, ".section mm_data, \"aw\", %%progbits\n.zero %d\n", SLACK);
    fprintf(stream, ".section mm_bss, \"aw\", %%nobits\n.zero %d\n", SLACK);
    fputs(".section .note.GNU-stack, \"\", %progbits\n.text\n", stream);
    write_stubs(bits, stream);
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        const price_t *price = symbol_is_undefined(it) ? price_of(it->name) : NULL;

        if (!price || !price->per_call)
            continue;
        write_toll(it->name, price, bits, stream);
        strings_addf(&tolls, "toll.%s", it->name);
        strings_addf(renames, "--redefine-sym=%s=toll.%s", it->name, it->name);
    }
    write_landings(&tolls, stream);
    fclose(stream);
    return assembly;
}

/* What an allocator may call and keep, judged by its object's symbols. */
#include "compile/compile_private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* ---- Symbols ---- */

/* After a line of headings, `size` prints the bytes of text, data and bss. */
static symbols_t sizes_parse(const char *size_output)
{
    char *at = strchr(size_output, '\n');
    symbols_t symbols = {0};

    if (!at)
        return symbols;
    symbols.stored_bytes = strtoull(at, &at, 10);
    symbols.data_bytes = strtoull(at, &at, 10);
    symbols.stored_bytes += symbols.data_bytes;
    symbols.data_bytes += strtoull(at, NULL, 10);
    return symbols;
}

symbol_t *symbols_add(symbols_t *symbols, const char *name, char type)
{
    symbols->items = grow(symbols->items, symbols->count, sizeof *symbols->items);
    symbols->items[symbols->count] = (symbol_t){.name = text_copy(name), .type = type};
    return &symbols->items[symbols->count++];
}

symbols_t symbols_parse(const char *nm_output, const char *size_output)
{
    enum { NAME, TYPE, VALUE, SIZE };
    strings_t lines = {0};
    symbols_t symbols = sizes_parse(size_output);

    strings_split(&lines, nm_output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        strings_t fields = {0};
        char *place = lines.items[i];

        strings_split(&fields, strsep(&place, "\t"), " ");
        if (fields.count <= TYPE || fields.items[TYPE][1])
            continue; /* a remark, such as "nm: mm.o: no symbols" */

        symbol_t *symbol = symbols_add(&symbols, fields.items[NAME], fields.items[TYPE][0]);

        if (fields.count > SIZE)
            symbol->size = strtoull(fields.items[SIZE], NULL, 16);
        if (place)
            symbol->place = text_copy(place);
    }
    return symbols;
}

bool symbol_is_undefined(const symbol_t *symbol)
{
    return strchr("Uwv", symbol->type) != NULL; /* the last two are weak references */
}

bool symbols_export(const symbols_t *symbols, const char *name)
{
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++)
        if (text_equal(it->name, name) && it->type != 'U' && isupper((unsigned char)it->type))
            return true;
    return false;
}

/* ---- Calls and globals ---- */

/* Whatever has no price is forbidden. These names deserve a reason. */
static const struct {
    const char *names, *reason;
} FORBIDDEN[] = {
    {"*alloc *allocarray *memalign strdup strndup *asprintf open_memstream getline getdelim",
     "takes memory from the C library"},
    {"*mmap* mprotect madvise shm* *sbrk", "takes memory from the system instead of from mem_sbrk"},
};

bool rules_allow(const char *name)
{
    return price_of(name) != NULL;
}

static bool refuse_call(const char *name)
{
    for (size_t i = 0; i < COUNT(FORBIDDEN); i++)
        if (text_matches(name, FORBIDDEN[i].names))
            return fail("it calls %s, which %s", name, FORBIDDEN[i].reason);
    if (text_matches(name,
                     "pthread_* sem_* thrd_* mtx_* cnd_* tss_* call_once __atomic_* __sync_*"))
        return fail("it uses %s, which the driver cannot simulate; it has pthread's mutexes, "
                    "spinlocks, rwlocks, keys and once, and atomics of up to 16 bytes",
                    name);
    return fail(
        "it uses %s; an allocator may use only memlib, printing, asserts, string functions, "
        "libm and locks",
        name);
}

uint64_t rules_global_bytes(const symbols_t *symbols, const symbol_t **largest)
{
    enum { MOST_PADDING = 32 };  /* that a compiler puts before a variable */
    enum { SPARE_PADDING = 64 }; /* between sections, and around small variables */
    uint64_t named = 0, excused = SPARE_PADDING;

    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        if (!strchr("bBdDgGsSCvV", it->type))
            continue;
        excused += it->size < MOST_PADDING ? it->size : MOST_PADDING;
        if (text_equal(it->name, "team") && it->size <= 16 * sizeof(uint64_t)) {
            excused += it->size;
            continue;
        }
        named += it->size;
        if (!*largest || it->size > (*largest)->size)
            *largest = it;
    }

    /* Assembly, a compound literal or wide alignment can make data that has no name. */
    return symbols->data_bytes > named + excused ? symbols->data_bytes : named;
}

static bool globals_fit(const symbols_t *symbols, uint64_t limit, const symbol_t **largest)
{
    uint64_t bytes = rules_global_bytes(symbols, largest);

    if (bytes <= limit)
        return true;
    fail("it has %s bytes of writable globals, and the limit (--max-globals) is %s",
         text_count(bytes).text, text_count(limit).text);
    if (*largest)
        fail("%s; the largest is %s, with %s", fail_message(), (*largest)->name,
             text_count((*largest)->size).text);
    return false;
}

/* Courses on the system's own calls hand out code with large tables, and have no such rule. */
static uint64_t globals_limit(const symbols_t *symbols, const machine_t *machine)
{
    enum { GENEROUS = 64 << 10 };
    bool is_unset = !machine->memory && machine->max_globals == DEFAULT_MACHINE.max_globals;

    if (is_unset && (machine->adapter || memory_used(symbols) & (MEMORY_SBRK | MEMORY_MMAP)))
        return GENEROUS;
    return machine->max_globals;
}

bool rules_kept(const symbols_t *symbols, const machine_t *machine, const symbol_t **culprit)
{
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        *culprit = it;
        if (symbol_is_undefined(it) && !rules_allow(it->name))
            return refuse_call(it->name);
        if (machine->lab == LAB_THREADS && text_matches(it->name, "pthread_mutex_*[dk]lock"))
            return refuse_call(it->name); /* one that waits only until a time */
        if (text_matches(it->name, SIMULATED_PREFIX "open* " SIMULATED_PREFIX "close") &&
            !(memory_used(symbols) & MEMORY_MMAP))
            return refuse_call(it->name + strlen(SIMULATED_PREFIX)); /* but to map /dev/zero */
    }
    *culprit = NULL;
    return globals_fit(symbols, globals_limit(symbols, machine), culprit);
}

/* ---- Sources of memory ---- */

/* Outside a course, a file may use the sources that go with its own interface. */

static const char *const SYMBOLS[MEMORY_KINDS] = {
    "mem_sbrk mem_sbrk_int", "mem_map mem_remap mem_unmap", SIMULATED_PREFIX "*brk",
    SIMULATED_PREFIX "m*", "mm_init_region"};

static unsigned source_of(const symbol_t *symbol)
{
    if (!symbol_is_undefined(symbol) && !text_equal(symbol->name, "mm_init_region"))
        return 0;
    for (unsigned kind = 0; kind < MEMORY_KINDS; kind++)
        if (text_matches(symbol->name, SYMBOLS[kind]))
            return 1U << kind;
    return 0;
}

unsigned memory_used(const symbols_t *symbols)
{
    unsigned sources = 0;

    for (size_t i = 0; i < symbols->count; i++)
        sources |= source_of(&symbols->items[i]);
    return sources;
}

bool memory_has_init(const symbols_t *symbols)
{
    return symbols_export(symbols, "mm_init_int") || symbols_export(symbols, "mm_init_bool") ||
           symbols_export(symbols, "mm_init_region");
}

static unsigned usual_sources(const symbols_t *symbols)
{
    unsigned used = memory_used(symbols);

    if (used & MEMORY_REGION)
        return MEMORY_REGION;
    if (used & MEMORY_MEM_SBRK)
        return MEMORY_MEM_SBRK;
    return memory_has_init(symbols) ? MEMORY_MEM_MAP : MEMORY_MEM_MAP | MEMORY_SBRK | MEMORY_MMAP;
}

bool memory_is_allowed(const build_t *build, const machine_t *machine, const symbol_t **culprit)
{
    const symbols_t *symbols = &build->symbols;
    unsigned allowed = machine->memory;

    if (!allowed && (build->allocator->is_built_in || build->allocator->adapter || build->array))
        return true;
    if (build->array && !(allowed & MEMORY_REGION))
        return fail("its heap is the static array %s, and a region is not allowed here (--memory)",
                    build->array);
    if (!allowed)
        allowed = usual_sources(symbols);
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        unsigned source = source_of(it);

        if (!(source & ~allowed))
            continue;

        const char *name = MEMORY_NAMES[__builtin_ctz(source)];
        const char *function = it->name;

        if (text_starts(function, SIMULATED_PREFIX))
            function += strlen(SIMULATED_PREFIX);
        *culprit = it;
        if (source == MEMORY_REGION)
            return fail("it takes a region through %s, which is not allowed here (--memory)",
                        build->names.items[ENTRY_INIT]);
        return fail("it calls %s, and memory from %s is not allowed here (--memory)", function,
                    name);
    }
    return true;
}

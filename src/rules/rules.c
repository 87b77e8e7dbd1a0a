/* Holds an object's symbols against the rules on calls and on globals. */
#include "rules/rules.h"

#include <string.h>

#include "base/memory.h"
#include "rules/memory.h"
#include "rules/prices.h"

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
    return fail(
        "it uses %s; an allocator may use only memlib, printing, asserts, string functions, "
        "libm and a mutex",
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

    return is_unset && memory_used(symbols) & (MEMORY_SBRK | MEMORY_MMAP) ? GENEROUS
                                                                          : machine->max_globals;
}

bool rules_kept(const symbols_t *symbols, const machine_t *machine, const symbol_t **culprit)
{
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        *culprit = it;
        if (symbol_is_undefined(it) && !rules_allow(it->name))
            return refuse_call(it->name);
    }
    *culprit = NULL;
    return globals_fit(symbols, globals_limit(symbols, machine), culprit);
}

/* Outside a course, a file may use the sources that go with its own interface. */
#include "rules/memory.h"

#include <string.h>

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

bool memory_is_allowed(const symbols_t *symbols, const machine_t *machine, bool is_built_in,
                       const symbol_t **culprit)
{
    unsigned allowed = machine->memory;

    if (!allowed && is_built_in)
        return true;
    if (!allowed)
        allowed = usual_sources(symbols);
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        unsigned source = source_of(it);

        if (!(source & ~allowed))
            continue;

        const char *name = MEMORY_NAMES[__builtin_ctz(source)];
        const char *function = text_starts(it->name, SIMULATED_PREFIX)
                                   ? it->name + strlen(SIMULATED_PREFIX)
                                   : it->name;

        *culprit = it;
        if (source == MEMORY_REGION)
            return fail("it takes a region through myinit, which is not allowed here (--memory)");
        return fail("it calls %s, and memory from %s is not allowed here (--memory)", function,
                    name);
    }
    return true;
}

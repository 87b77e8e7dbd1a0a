/*
 * A toll is a few instructions between the allocator and a function. It adds the price of a call to
 * work_done, leaves the price of a KiB in work_per_kib for src/worker/meter/meter.c, and jumps on:
 *
 *     call log  ->  toll.log: work_done += 14; work_per_kib = 0; goto log
 *
 * It touches no argument, so one text serves functions of every type, which C cannot do.
 */
#include "rules/tolls.h"

#include "rules/prices.h"

#if defined(__x86_64__) || defined(__i386__)
#define TOLL                                                                                       \
    "\taddl $%u, work_done\n"                                                                      \
    "\tadcl $0, work_done+4\n"                                                                     \
    "\tmovl $%u, work_per_kib\n"                                                                   \
    "\tjmp %s\n"
#elif defined(__aarch64__)
/* Any call may lose x16 and x17. A price can be too large for one add, so it is loaded. */
#define TOLL                                                                                       \
    "\tadrp x16, work_done\n"                                                                      \
    "\tldr x16, [x16, :lo12:work_done]\n"                                                          \
    "\tldr x17, =%u\n"                                                                             \
    "\tadd x17, x17, x16\n"                                                                        \
    "\tadrp x16, work_done\n"                                                                      \
    "\tstr x17, [x16, :lo12:work_done]\n"                                                          \
    "\tldr w17, =%u\n"                                                                             \
    "\tadrp x16, work_per_kib\n"                                                                   \
    "\tstr w17, [x16, :lo12:work_per_kib]\n"                                                       \
    "\tb %s\n"
#else
#define TOLL "%u%u%s"
#define UNKNOWN_PROCESSOR
#endif

char *tolls_for(const symbols_t *symbols, strings_t *renames)
{
#ifdef UNKNOWN_PROCESSOR
    fail("--meter work runs only on x86 and aarch64");
    return NULL;
#endif
    char *assembly = text_copy("\t.section .note.GNU-stack, \"\", %progbits\n\t.text\n");

    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        const price_t *price = symbol_is_undefined(it) ? price_of(it->name) : NULL;

        if (!price || !price->per_call)
            continue;

        char *function = metered_function(it->name);

        text_append(&assembly, "\t.globl toll.%s\ntoll.%s:\n", it->name, it->name);
        text_append(&assembly, TOLL, price->per_call, price->per_kib, function);
        strings_addf(renames, "--redefine-sym=%s=toll.%s", it->name, it->name);
    }
    return assembly;
}

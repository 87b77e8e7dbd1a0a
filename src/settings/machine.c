/* Reads the names of the sources of memory. */
#include "settings/machine.h"

#include "base/text.h"

const char *const MEMORY_NAMES[MEMORY_KINDS] = {"mem_sbrk", "mem_map", "sbrk", "mmap", "region"};

bool memory_read(const char *text, unsigned *sources)
{
    strings_t words = {0};

    strings_split(&words, text, " \t,+");
    for (size_t i = 0; i < words.count; i++) {
        unsigned kind = 0;

        while (kind < MEMORY_KINDS && !text_equal(words.items[i], MEMORY_NAMES[kind]))
            kind++;
        if (kind == MEMORY_KINDS)
            return fail("'%s' is not one of mem_sbrk, mem_map, sbrk, mmap and region",
                        words.items[i]);
        *sources |= 1U << kind;
    }
    return true;
}

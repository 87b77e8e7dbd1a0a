/*
 * A static array as the heap. The linker gives the array an address and no memory, and the worker
 * puts its simulated heap there. From then on it is a region like any other.
 */
#include "compile/compile_private.h"

#include <string.h>

#include "shared/shared.h"

enum { SMALLEST_ARRAY = 1 << 10 };

/* Its name in the source. gcc calls a function's static `pool.0`, and clang `take.pool`. */
char *array_name(const char *symbol)
{
    strings_t parts = {0};

    strings_split(&parts, symbol, ".");
    while (parts.count > 1 && text_matches(parts.items[parts.count - 1], "[0-9]*"))
        parts.count--;
    return parts.items[parts.count - 1];
}

/* The name after `#define HEAP_ARRAY` in the adapter, or NULL. */
static char *named_array(const allocator_t *allocator)
{
    const char *macro =
        allocator->adapter ? find_define(allocator->adapter->text, "HEAP_ARRAY") : NULL;
    strings_t tokens = macro ? tokens_of(macro) : (strings_t){0};

    return tokens.count > 1 ? tokens.items[1] : NULL;
}

bool array_find(recipe_t *recipe, const symbols_t *symbols, const symbol_t **array)
{
    const char *named = named_array(recipe->allocator);
    strings_t names = {0};

    *array = NULL;
    if (memory_used(symbols))
        return true;
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        if (!strchr("bB", it->type) ||
            !(named ? text_equal(array_name(it->name), named) : it->size >= SMALLEST_ARRAY))
            continue;
        strings_add(&names, array_name(it->name));
        *array = it;
    }
    recipe->rejected = false;
    if (named && names.count != 1)
        return adapter_blame(recipe,
                             text_format("there is no one array %s that starts as zeros", named));
    if (names.count > 1)
        return fail("the heap of %s could be any of its arrays %s. Say which in an adapter, with "
                    "`#define HEAP_ARRAY %s`; `mdriver adapter` drafts one",
                    recipe->allocator->name, strings_join(&names, ", "), names.items[0]);
    if (*array && (*array)->size > LARGEST_ARRAY)
        return fail("the array %s of %s has over %s, which is the most that a static heap may have",
                    names.items[0], recipe->allocator->name, text_size(LARGEST_ARRAY).text);
    if (*array && recipe->flavour == FLAVOUR_LIBRARY)
        return fail("the heap of %s is the static array %s, which exec cannot give to a program",
                    recipe->allocator->name, names.items[0]);
    return true;
}

char *array_script(const char *symbol)
{
    return text_format("SECTIONS {\n"
                       "    " ARRAY_SECTION " 0 (INFO) : { *(\".bss.%s\") }\n"
                       "    .data 0 : { *(.data .data.*) }\n"
                       "    .bss 0 : { *(.bss .bss.* COMMON) }\n"
                       "}\n",
                       symbol);
}

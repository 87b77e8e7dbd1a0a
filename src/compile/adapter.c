/*
 * An adapter: a few lines of C that define mm_malloc and its kin by a file's own functions. It is
 * compiled beside the file. Whatever is wrong with it is the fault of whoever named it, and so no
 * verdict on the allocator.
 */
#include "compile/compile_private.h"

#include <string.h>

enum { MAX_ADAPTER_BYTES = 1 << 20 };

/* The functions that its entry point calls, and that are neither its own nor the lab's. */
static strings_t calls_of(const adapter_t *adapter, const char *entry)
{
    definition_t function = {0};
    strings_t calls = {0};

    tokens_define(&adapter->tokens, entry, &function);
    for (size_t i = 0; i + 1 < function.body.count; i++) {
        const char *name = function.body.items[i];
        bool is_call =
            text_matches(name, "[[:alpha:]_]*") && text_equal(function.body.items[i + 1], "(");

        if (!is_call || text_matches(name, "if for while switch return sizeof assert __* _[A-Z]*"))
            continue;
        if (tokens_define(&adapter->tokens, name, NULL) || find_define(adapter->text, name))
            continue;
        if (!rules_allow(name) || text_equal(name, "free"))
            strings_add_once(&calls, name);
    }
    return calls;
}

const char *adapter_callee(const adapter_t *adapter, const char *entry)
{
    strings_t calls = calls_of(adapter, entry);

    if (calls.count == 0 && text_equal(entry, "mm_init"))
        calls = calls_of(adapter, "mm_init_region");
    return calls.count == 1 ? calls.items[0] : NULL;
}

bool adapter_fits(const adapter_t *adapter, const char *text)
{
    strings_t tokens = tokens_of_source(text), calls = calls_of(adapter, "mm_malloc");

    for (size_t i = 0; i < calls.count; i++)
        if (tokens_define(&tokens, calls.items[i], NULL))
            return true;
    return false;
}

bool is_adapter(const char *text)
{
    adapter_t adapter = {.text = text_copy(text), .tokens = tokens_of_source(text)};

    return calls_of(&adapter, "mm_malloc").count > 0 && calls_of(&adapter, "mm_free").count > 0 &&
           !strstr(text, "mm.h");
}

static bool has_entry_points(const adapter_t *adapter)
{
    definition_t init = {0};

    for (entry_t entry = ENTRY_MALLOC; entry <= ENTRY_FREE; entry++)
        if (!tokens_define(&adapter->tokens, ENTRY_NAMES[entry], NULL))
            return fail("it does not define %s", ENTRY_NAMES[entry]);
    if (tokens_define(&adapter->tokens, "mm_init", &init) && !returns_bool(&init) &&
        !strings_contain(&init.type, "int"))
        return fail("its mm_init must return an int, which is below 0 for a failure");
    if (tokens_define(&adapter->tokens, "mm_init_region", &init) && !returns_bool(&init))
        return fail("its mm_init_region must return a bool, which is false for a failure");
    if (calls_of(adapter, "mm_malloc").count == 0)
        return fail("its mm_malloc calls no function of an allocator's");
    return true;
}

bool adapter_open(adapter_t *adapter, const char *path)
{
    size_t size;
    char *text = file_read(path, MAX_ADAPTER_BYTES, &size);

    if (!text || !guard_input(path))
        return fail("the adapter: %s", fail_message());
    convert_utf16(&text, &size);
    text += text_mark_length(text);
    *adapter = (adapter_t){text_copy(path), text, tokens_of_source(text)};
    if (!has_entry_points(adapter))
        return fail("the adapter %s will not do: %s", path, fail_message());
    return true;
}

bool adapter_attach(allocator_t *allocator, const char *path)
{
    adapter_t *adapter = allocate(1, sizeof *adapter);

    if (!adapter_open(adapter, path))
        return false;
    allocator->adapter = adapter;
    return sources_add_adapter(&allocator->sources, path, adapter->text);
}

bool adapter_copy(const char *path, const char *to)
{
    sources_t sources = {.folder = path_real(path_folder(path))};
    adapter_t adapter;

    if (!adapter_open(&adapter, path) || !sources_add(&sources, path_name(path)) ||
        !file_copy(path, to))
        return false;
    for (const source_t *it = sources.files + 1; it < sources.files + sources.count; it++)
        if (it->own && !strchr(it->name, '/') &&
            !file_write(path_join(path_folder(to), it->name), it->text, it->size))
            return false;
    return true;
}

/* ---- Its faults ---- */

bool adapter_blame(recipe_t *recipe, const char *what)
{
    const allocator_t *allocator = recipe->allocator;

    recipe->rejected = false;
    return fail("the adapter %s does not fit %s: %.1500s", allocator->adapter->path,
                allocator->name, what);
}

bool adapter_is_served(recipe_t *recipe, const symbols_t *of_adapter, const symbols_t *of_whole)
{
    for (const symbol_t *it = of_adapter->items; it < of_adapter->items + of_adapter->count; it++)
        if (symbol_is_undefined(it) && !rules_allow(it->name) &&
            !text_matches(it->name, SIMULATED " __*san_*") && !symbols_export(of_whole, it->name))
            return adapter_blame(
                recipe,
                text_format("it uses %s, which the file does not define, or has made static",
                            it->name));
    return true;
}

bool adapter_stands_apart(recipe_t *recipe, const symbols_t *of_adapter, const symbols_t *of_file)
{
    for (const symbol_t *it = of_adapter->items; it < of_adapter->items + of_adapter->count; it++)
        if (it->type == 'T' && symbols_export(of_file, it->name))
            return adapter_blame(recipe, text_format("both define %s", it->name));
    return true;
}

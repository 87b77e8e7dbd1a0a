/*
 * Which functions of a file are its allocator's. A file runs as it is only if that is certain, by
 * names and by types. Any other needs an adapter, for which draft.c may guess.
 */
#include "compile/compile_private.h"

#include <string.h>

const char *const ENTRY_NAMES[ENTRY_COUNT] = {"mm_init",    "mm_malloc", "mm_free",
                                              "mm_realloc", "mm_calloc", "mm_memalign"};

/* ---- Shapes of functions ---- */

bool definition_is_public(const definition_t *function)
{
    return !strings_contain(&function->type, "static");
}

bool is_pointer(const strings_t *declaration)
{
    return strings_contain(declaration, "*") || strings_contain(declaration, "[");
}

static bool returns_nothing(const definition_t *function)
{
    return strings_contain(&function->type, "void") && !is_pointer(&function->type);
}

/* Where a type has a name of the file's own, it may be a pointer or not. */
static bool is_shaped_as_malloc(const definition_t *function)
{
    parameters_t parameters = parameters_of(function);

    return parameters.count == 1 && !is_pointer(&parameters.items[0]) && !returns_nothing(function);
}

static bool is_shaped_as_free(const definition_t *function)
{
    return parameters_of(function).count == 1;
}

/* ---- A pair under one prefix ---- */

/* The free may be in a file of its own, and then this one has only its prototype. */
static bool has_free(const strings_t *tokens, const char *prefix)
{
    char *name = text_format("%sfree", prefix);
    definition_t function = {0};

    if (!tokens_define(tokens, name, &function))
        return strings_contain(tokens, name);
    return definition_is_public(&function) && is_shaped_as_free(&function);
}

/* The prefix of each PREFIXmalloc(size) that has a PREFIXfree(pointer). */
static strings_t prefixes_of(const strings_t *tokens, const definitions_t *functions)
{
    strings_t prefixes = {0};

    for (const definition_t *it = functions->items; it < functions->items + functions->count;
         it++) {
        if (!text_ends(it->name, "malloc") || !definition_is_public(it) || !is_shaped_as_malloc(it))
            continue;

        char *prefix = text_part(it->name, strlen(it->name) - strlen("malloc"));

        if (has_free(tokens, prefix))
            strings_add(&prefixes, prefix);
    }
    return prefixes;
}

bool is_called_within(const definitions_t *functions, const definition_t *function)
{
    for (const definition_t *it = functions->items; it < functions->items + functions->count; it++)
        if (it != function && !text_equal(it->name, "main") &&
            strings_contain(&it->body, function->name))
            return true;
    return false;
}

/* Whether any declaration of the function, before its name or after it, makes it a constructor. */
bool is_constructor(const strings_t *tokens, const char *name)
{
    bool has_name = false, has_attribute = false;

    for (size_t i = 0; i < tokens->count && !(has_name && has_attribute); i++) {
        if (strchr(";{}", *tokens->items[i]))
            has_name = has_attribute = false;
        if (text_equal(tokens->items[i], name))
            has_name = true;
        if (text_matches(tokens->items[i], "constructor __constructor__"))
            has_attribute = true;
    }
    return has_name && has_attribute;
}

/* A public function with "init" in its name that nothing calls. Somebody may have to. Or NULL. */
static const char *unknown_init(const strings_t *tokens, const definitions_t *functions)
{
    for (const definition_t *it = functions->items; it < functions->items + functions->count;
         it++) {
        if (!strcasestr(it->name, "init") || strcasestr(it->name, "deinit") ||
            !definition_is_public(it))
            continue;
        if (!is_called_within(functions, it) && !is_constructor(tokens, it->name))
            return it->name;
    }
    return NULL;
}

/* Stanford's myinit is given the start and the size of its memory. */
static bool takes_region(const strings_t *tokens)
{
    definition_t init = {0};

    return tokens_define(tokens, "myinit", &init) && returns_bool(&init) &&
           parameters_of(&init).count == 2;
}

bool returns_bool(const definition_t *function)
{
    return strings_contain(&function->type, "_Bool") || strings_contain(&function->type, "bool");
}

interface_t interface_of(const strings_t *tokens)
{
    bool has_init = tokens_define(tokens, "mm_init", NULL);
    bool has_plain_malloc = tokens_define(tokens, "malloc", NULL);

    if (tokens_define(tokens, "mm_malloc", NULL) || (has_init && has_plain_malloc))
        return (interface_t){.prefix = "mm_"};

    definitions_t functions = tokens_functions(tokens);
    strings_t prefixes = prefixes_of(tokens, &functions);
    const char *prefix = has_plain_malloc ? "" : NULL, *init = unknown_init(tokens, &functions);

    if (!prefix && prefixes.count == 1)
        prefix = prefixes.items[0];
    if (!prefix && prefixes.count > 1)
        return (interface_t){.doubt = text_format("it has both %smalloc and %smalloc",
                                                  prefixes.items[0], prefixes.items[1])};
    if (!prefix && has_init)
        return (interface_t){.prefix = "mm_"};
    if (!prefix)
        return (interface_t){.doubt = "it has no mm_malloc, and no other function whose name ends "
                                      "in malloc and that takes only a size"};
    if (text_equal(prefix, "my") && takes_region(tokens))
        return (interface_t){.prefix = prefix, .takes_region = true};
    if (init && !has_init)
        return (interface_t){
            .doubt = text_format("nothing calls %s, and that may be needed before %smalloc", init,
                                 prefix)};
    return (interface_t){.prefix = prefix};
}

/* ---- Finding an allocator's file ---- */

strings_t tokens_of_source(const char *text)
{
    return tokens_of(source_code(text));
}

bool source_is_allocator(const char *text)
{
    strings_t tokens = tokens_of_source(text);
    if (tokens_define(&tokens, "mm_malloc", NULL) || tokens_define(&tokens, "malloc", NULL))
        return true;
    return interface_of(&tokens).prefix || draft_is_possible(&tokens);
}

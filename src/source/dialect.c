/* Reads a file's definitions, and chooses the flags and renames that fit it to our worker. */
#include "source/dialect.h"

#include "base/memory.h"
#include "source/tokens.h"

static void rename_symbol(dialect_t *dialect, const char *from, const char *to, const char *suffix)
{
    strings_addf(&dialect->renames, "--redefine-sym=%s=%s%s", from, to, suffix);
}

static bool returns_bool(const definition_t *function)
{
    return strings_contain(&function->type, "_Bool") || strings_contain(&function->type, "bool");
}

static void detect_init(dialect_t *dialect, const strings_t *tokens)
{
    definition_t init = {0};
    bool is_bool = tokens_define(tokens, "mm_init", &init) && returns_bool(&init);

    /* A `bool` that survives the preprocessor is the file's own typedef, which mm.h cannot name. */
    if (is_bool)
        strings_addf(&dialect->flags, "-DMM_INIT_DECLARATION=%s",
                     strings_contain(&init.type, "_Bool") ? "_Bool mm_init(void);" : "");
    rename_symbol(dialect, "mm_init", "mm_init_", is_bool ? "bool" : "int");
    definition_free(&init);
}

/* A course's memlib.h may pass an int, which would leave half of our argument undefined. */
static void detect_sbrk(dialect_t *dialect, const strings_t *tokens)
{
    for (size_t i = 0; i + 2 < tokens->count; i++) {
        if (text_ends(tokens->items[i], "m_sbrk") && text_equal(tokens->items[i + 1], "(") &&
            text_matches(tokens->items[i + 2], "int int32_t")) {
            rename_symbol(dialect, "mem_sbrk", "mem_sbrk", "_int");
            return;
        }
    }
}

/* Penn State's memlib has the same functions under other names. */
static void detect_memlib_names(dialect_t *dialect, const strings_t *tokens)
{
    static const char *const stems[] = {"sbrk",     "heap_lo", "heap_hi", "heapsize",
                                        "pagesize", "memcpy",  "memset"};

    for (size_t i = 0; i < COUNT(stems); i++) {
        SCOPED char *name = text_format("mm_%s", stems[i]);

        if (tokens_call(tokens, name) && !tokens_define(tokens, name, NULL))
            strings_addf(&dialect->flags, "-D%s=mem_%s", name, stems[i]);
    }
}

/* CMU's files define malloc and the rest, and rename them with macros that some have lost. */
static void detect_plain_names(dialect_t *dialect, const strings_t *tokens)
{
    static const char *const names[] = {"malloc", "free", "realloc", "calloc"};

    for (size_t i = 0; i < COUNT(names); i++) {
        SCOPED char *ours = text_format("mm_%s", names[i]);

        if (tokens_define(tokens, names[i], NULL) && !tokens_define(tokens, ours, NULL))
            strings_addf(&dialect->flags, "-D%s=%s", names[i], ours);
    }
}

/* A file's own mm_walk, say one that prints the heap, must not be called as ours. */
static void detect_walk(dialect_t *dialect, const strings_t *tokens)
{
    definition_t walk = {0};

    if (tokens_define(tokens, "mm_walk", &walk) && !strings_contain(&walk.parameters, "("))
        rename_symbol(dialect, "mm_walk", "own_", "mm_walk");
    definition_free(&walk);
}

bool dialect_detect(dialect_t *dialect, const char *preprocessed)
{
    SCOPED_STRINGS strings_t tokens = tokens_of(preprocessed);

    if (tokens_call(&tokens, "mem_map") && !tokens_define(&tokens, "mem_map", NULL))
        return fail("It calls mem_map, so it was written for Utah's lab, which maps and unmaps "
                    "pages.\nThat interface is not supported: the heap here grows by mem_sbrk.");
    detect_init(dialect, &tokens);
    dialect->checker = checker_detect(&tokens);
    strings_addf(&dialect->flags, "-DMM_CHECKHEAP_DECLARATION=%s", dialect->checker.declaration);
    detect_sbrk(dialect, &tokens);
    detect_memlib_names(dialect, &tokens);
    detect_plain_names(dialect, &tokens);
    detect_walk(dialect, &tokens);
    return true;
}

void dialect_free(dialect_t *dialect)
{
    strings_free(&dialect->flags);
    strings_free(&dialect->renames);
    checker_free(&dialect->checker);
}

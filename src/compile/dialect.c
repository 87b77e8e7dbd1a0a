/* Which course's interface a file has, and the flags and renames that fit it to our worker. */
#include "compile/compile_private.h"

#include <string.h>

/* ---- Its checker ---- */

/*
 * The caller is compiled with the file, so the checker may be static, and the compiler sees to its
 * types. src/worker/entry_points.c has the names that a caller may have, and what each one's answer
 * means.
 */

#define QUALIFIERS                                                                                 \
    "static extern inline __inline __inline__ const register __attribute__ ( ) *unused*"

/* Whether the first `count` tokens name a type of these. */
static bool is_type(const strings_t *tokens, size_t count, const char *names)
{
    for (size_t i = 0; i < count; i++)
        if (!text_matches(tokens->items[i], names) && !text_matches(tokens->items[i], QUALIFIERS))
            return false;
    return true;
}

static bool returns(const definition_t *function, const char *name)
{
    return strings_contain(&function->type, name) &&
           is_type(&function->type, function->type.count, name);
}

static bool takes_nothing(const definition_t *function)
{
    return is_type(&function->parameters, function->parameters.count, "void");
}

static bool takes_an_integer(const definition_t *function)
{
    const strings_t *parameters = &function->parameters;

    return !takes_nothing(function) && is_type(parameters, parameters->count - 1, INTEGER_WORDS) &&
           text_matches(parameters->items[parameters->count - 1], "[[:alpha:]_]*");
}

static void write_caller(checker_t *checker, const char *name, const definition_t *function)
{
    bool is_bool = returns(function, "_Bool") || returns(function, "bool");
    bool is_integer =
        function->type.count > 0 && is_type(&function->type, function->type.count, INTEGER_WORDS);
    char *call = text_format("%s(%s)", name, takes_nothing(function) ? "" : "lab_argument");
    char *body = NULL;

    if (!text_equal(name, "mm_checkheap") && is_integer)
        body = text_format("_Bool %s_bool(int lab_argument) { return %s; }", name, call);
    else if (is_bool)
        body = text_format("_Bool mm_checkheap_bool(int lab_argument) { return %s; }", call);
    else if (is_integer)
        body = text_format("int mm_checkheap_int(int lab_argument) { return %s; }", call);
    else
        body = text_format("void %s_void(int lab_argument) { %s; }",
                           text_starts(name, "mm_") ? name : "mm_checkheap", call);
    checker->caller = text_format("\n\n#line 1 \"/checker\"\n%s\n", body);
    if (!is_integer && !returns(function, "void"))
        checker->remark =
            text_format("%s returns neither a truth nor a number, so -D called it and "
                        "did not judge its answer.",
                        name);
}

/* mm.h can declare it if it takes an int, and returns a type that is built in. */
static char *declaration_of(const definition_t *function)
{
    const strings_t *type = &function->type, *parameters = &function->parameters;

    if (type->count != 1 || !text_matches(type->items[0], "void int _Bool"))
        return text_copy("");
    if (parameters->count != 2 || !text_equal(parameters->items[0], "int"))
        return text_copy("");
    return text_format("%s mm_checkheap(int);", type->items[0]);
}

static void try_checker(checker_t *checker, const strings_t *tokens, const char *name)
{
    definition_t function = {0};
    bool is_defined = tokens_define(tokens, name, &function);

    if (text_equal(name, "mm_checkheap"))
        checker->declaration = declaration_of(&function);
    if (is_defined && !checker->caller) {
        checker->remark = NULL;
        if (takes_nothing(&function) || takes_an_integer(&function))
            write_caller(checker, name, &function);
        else
            checker->remark =
                text_format("%s was not called, since -D can pass it only one integer, "
                            "or nothing. It checked the payloads.",
                            name);
    }
}

static checker_t checker_detect(const strings_t *tokens)
{
    checker_t checker = {0};

    try_checker(&checker, tokens, "mm_checkheap");
    try_checker(&checker, tokens, "mm_check");
    try_checker(&checker, tokens, "validate_heap");
    if (!checker.caller && !checker.remark)
        checker.remark = text_copy(
            "There is no mm_checkheap or mm_check to call, so -D checked only the payloads.");
    return checker;
}

/* ---- Its functions ---- */

static void rename_symbol(dialect_t *dialect, const char *from, const char *to, const char *suffix)
{
    strings_addf(&dialect->renames, "--redefine-sym=%s=%s%s", from, to, suffix);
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
        char *name = text_format("mm_%s", stems[i]);

        if (tokens_call(tokens, name) && !tokens_define(tokens, name, NULL))
            strings_addf(&dialect->flags, "-D%s=mem_%s", name, stems[i]);
    }
}

#define NO_BUILTINS "-fno-builtin-free -fno-builtin-realloc -fno-builtin-calloc"

/* "malloc" for ENTRY_MALLOC. */
static const char *stem_of(entry_t entry)
{
    return ENTRY_NAMES[entry] + strlen("mm_");
}

/* CMU's files define malloc and the rest, and rename them with macros that some have lost. */
static void detect_plain_names(dialect_t *dialect, const strings_t *tokens)
{
    for (entry_t entry = ENTRY_MALLOC; entry < ENTRY_COUNT; entry++)
        if (tokens_define(tokens, stem_of(entry), NULL) &&
            !tokens_define(tokens, ENTRY_NAMES[entry], NULL))
            strings_addf(&dialect->flags, "-D%s=%s", stem_of(entry), ENTRY_NAMES[entry]);
}

/* One course's memalign takes the size first. So under a prefix, its parameter must say which. */
static const char *own_memalign(const strings_t *tokens, const char *prefix)
{
    static const char *const stems[] = {"memalign", "aligned_alloc"};

    for (size_t i = 0; i < COUNT(stems); i++) {
        definition_t function = {0};

        if (!tokens_define(tokens, text_format("%s%s", prefix, stems[i]), &function))
            continue;

        parameters_t parameters = parameters_of(&function);

        if (parameters.count == 2 &&
            (!*prefix || strcasestr(strings_join(&parameters.items[0], " "), "align")))
            return function.name;
    }
    return NULL;
}

/* Any but malloc may be in a file of its own. The compiler must not take bare ones for libc's. */
static void take_own_names(dialect_t *dialect, const strings_t *tokens, const char *prefix)
{
    for (entry_t entry = ENTRY_MALLOC; entry < ENTRY_COUNT; entry++) {
        const char *own = entry == ENTRY_MEMALIGN ? own_memalign(tokens, prefix)
                                                  : text_format("%s%s", prefix, stem_of(entry));

        if (!own)
            continue;
        dialect->names.items[entry] = text_copy(own);
        strings_add(&dialect->functions, own);
        rename_symbol(dialect, own, ENTRY_NAMES[entry], "");
    }
    rename_symbol(dialect, text_format("%sposix_memalign", prefix), "mm_posix_memalign", "");
    strings_split(&dialect->flags, NO_BUILTINS, " ");
}

/* They need the heap, so the worker calls them itself. One with a priority has its own section. */
static void take_constructors(dialect_t *dialect, const strings_t *tokens)
{
    uint64_t priority;

    strings_add(&dialect->renames, "--rename-section=.init_array=mm_constructors");
    for (size_t i = 2; i < tokens->count; i++) {
        if (!text_matches(tokens->items[i - 2], "constructor __constructor__") ||
            !text_to_number(tokens->items[i], &priority))
            continue;

        char *of_gcc =
            text_format("--rename-section=.init_array.%05u=mm_constructors", (unsigned)priority);
        char *of_clang =
            text_format("--rename-section=.init_array.%u=mm_constructors", (unsigned)priority);

        strings_add_once(&dialect->renames, of_gcc);
        strings_add_once(&dialect->renames, of_clang);
    }
}

static void detect_interface(dialect_t *dialect, const strings_t *tokens)
{
    interface_t interface = interface_of(tokens);
    bool has_init = tokens_define(tokens, "mm_init", NULL);

    dialect->doubt = interface.doubt;
    if (!interface.prefix)
        return;
    if (text_equal(interface.prefix, "mm_")) {
        detect_plain_names(dialect, tokens);
    } else {
        take_own_names(dialect, tokens, interface.prefix);
        dialect->may_have_array = !has_init;
    }
    if (interface.takes_region) {
        rename_symbol(dialect, "myinit", "mm_init_", "region");
        dialect->names.items[ENTRY_INIT] = text_copy("myinit");
    } else if (!has_init) {
        take_constructors(dialect, tokens);
    }
}

/* The adapter has the entry points, and the file keeps its own names. */
static void take_adapter(dialect_t *dialect, const strings_t *tokens, const adapter_t *adapter)
{
    for (entry_t entry = 0; entry < ENTRY_COUNT; entry++) {
        const char *callee = adapter_callee(adapter, ENTRY_NAMES[entry]);

        if (callee)
            dialect->names.items[entry] = text_copy(callee);
    }
    dialect->may_have_array = true;
    strings_split(&dialect->flags, NO_BUILTINS, " ");
    take_constructors(dialect, tokens);
}

/* Once it is static and unused, the compiler leaves it out, with all that it alone calls. */
static void detect_main(dialect_t *dialect, const strings_t *tokens)
{
    if (tokens_define(tokens, "main", NULL))
        strings_add(&dialect->flags,
                    "-Dmain(...)=static __attribute__((unused)) own_main(__VA_ARGS__)");
}

/* A file's own mm_walk, say one that prints the heap, must not be called as ours. */
static void detect_walk(dialect_t *dialect, const strings_t *tokens)
{
    definition_t walk = {0};

    if (tokens_define(tokens, "mm_walk", &walk) && !strings_contain(&walk.parameters, "("))
        rename_symbol(dialect, "mm_walk", "own_", "mm_walk");
}

void dialect_detect(dialect_t *dialect, const char *preprocessed, const adapter_t *adapter)
{
    strings_t tokens = tokens_of(preprocessed);

    for (entry_t entry = 0; entry < ENTRY_COUNT; entry++)
        strings_add(&dialect->names, ENTRY_NAMES[entry]);
    detect_init(dialect, adapter ? &adapter->tokens : &tokens);
    dialect->checker = checker_detect(&tokens);
    strings_addf(&dialect->flags, "-DMM_CHECKHEAP_DECLARATION=%s", dialect->checker.declaration);
    detect_sbrk(dialect, &tokens);
    detect_memlib_names(dialect, &tokens);
    if (adapter)
        take_adapter(dialect, &tokens, adapter);
    else
        detect_interface(dialect, &tokens);
    detect_walk(dialect, &tokens);
    detect_main(dialect, &tokens);
}

/*
 * Drafts an adapter from a file's prototypes. This is the one place that guesses at an interface,
 * so each guess is written into the draft, for a person to read.
 */
#include "compile/compile_private.h"

#include <ctype.h>
#include <string.h>

/* What each of an allocator's functions tends to be called, in lower case, and what it is not. */
static const struct {
    const char *names, *others;
} CUSTOMS[ENTRY_COUNT] = {
    [ENTRY_INIT] = {"*init* *create* *setup*", "*deinit*"},
    [ENTRY_MALLOC] = {"*alloc* *_get *_new *acquire*",
                      "*realloc* *calloc* *dealloc* *align* *init* *free*"},
    [ENTRY_FREE] = {"*free* *dealloc* *release* *_put *_delete", "*init*"},
    [ENTRY_REALLOC] = {"*realloc* *resize*", ""},
    [ENTRY_CALLOC] = {"*calloc*", ""},
    [ENTRY_MEMALIGN] = {"*memalign* *aligned*", "posix_*"},
};

/* What each entry point is given: pointers, then sizes. */
static const struct {
    const char *head, *pointer, *sizes[2];
} ENTRY_POINTS[ENTRY_COUNT] = {
    [ENTRY_MALLOC] = {"void *mm_malloc(size_t size)", NULL, {"size"}},
    [ENTRY_FREE] = {"void mm_free(void *payload)", "payload", {NULL}},
    [ENTRY_REALLOC] = {"void *mm_realloc(void *payload, size_t size)", "payload", {"size"}},
    [ENTRY_CALLOC] = {"void *mm_calloc(size_t count, size_t size)", NULL, {"count", "size"}},
    [ENTRY_MEMALIGN] = {"void *mm_memalign(size_t alignment, size_t size)",
                        NULL,
                        {"alignment", "size"}},
};

typedef struct {
    strings_t tokens;
    definitions_t functions;
    const definition_t *chosen[ENTRY_COUNT];
    bool has_handle; /* each call takes the allocator's state first */
    char *prototypes, *body;
} draft_t;

/* ---- Types ---- */

static char *lowered(const char *name)
{
    char *text = text_copy(name);

    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* Whether a parameter's name, which is its last word, has one of these in it. */
static bool is_called(const strings_t *parameter, const char *patterns)
{
    return text_matches(lowered(parameter->items[parameter->count - 1]), patterns);
}

static bool is_integer(const strings_t *declaration)
{
    for (size_t i = 0; i < declaration->count; i++)
        if (text_matches(declaration->items[i], INTEGER_WORDS))
            return !is_pointer(declaration);
    return false;
}

/* A type that is passed as this one is, and needs none of the file's headers. */
static const char *plain_type(const strings_t *declaration)
{
    strings_t words = {0};

    if (!is_integer(declaration))
        return strings_contain(declaration, "void") && !is_pointer(declaration) ? "void" : "void *";
    for (size_t i = 0; i < declaration->count; i++)
        if (text_matches(declaration->items[i], INTEGER_WORDS))
            strings_add(&words, declaration->items[i]);
    return strings_join(&words, " ");
}

/* A type of the file's own is taken for a size if its parameter is named as one. */
static bool is_number(const strings_t *parameter)
{
    return is_integer(parameter) ||
           (!is_pointer(parameter) && is_called(parameter, "*size* *bytes* *len* *amount* n"));
}

static bool is_file_name(const strings_t *parameter)
{
    return is_pointer(parameter) && strings_contain(parameter, "char") &&
           is_called(parameter, "*file* *name* f");
}

/* ---- Choosing the functions ---- */

/* Whether it has the parameters and the result that the entry point needs. */
static bool can_serve(const definition_t *function, entry_t entry)
{
    parameters_t parameters = parameters_of(function);
    size_t pointers = 0, numbers = 0, wanted = 0;

    if (strings_contain(&function->parameters, "(")) /* it takes a function, and so is a helper */
        return false;
    if (entry == ENTRY_INIT)
        return true;
    for (size_t i = 0; i < parameters.count; i++) {
        if (is_number(&parameters.items[i]))
            numbers++;
        else
            pointers++;
    }
    while (wanted < 2 && ENTRY_POINTS[entry].sizes[wanted])
        wanted++;
    if (numbers < wanted || (ENTRY_POINTS[entry].pointer && pointers == 0))
        return false;
    return entry == ENTRY_FREE || text_equal(plain_type(&function->type), "void *");
}

static bool is_candidate(const definition_t *function, entry_t entry)
{
    char *name = lowered(function->name);

    if (!text_matches(name, CUSTOMS[entry].names) || text_matches(name, CUSTOMS[entry].others))
        return false;
    return definition_is_public(function) && can_serve(function, entry);
}

/* The letters that two names share at their starts and at their ends. */
static size_t likeness(const char *a, const char *b)
{
    size_t most = (size_t)smaller_of(strlen(a), strlen(b)), start = 0, end = 0;

    while (start < most && a[start] == b[start])
        start++;
    while (start + end < most && a[strlen(a) - 1 - end] == b[strlen(b) - 1 - end])
        end++;
    return start + end;
}

/* Higher is likelier: a name like the malloc's, and an init that does all and not a part. */
static long merit_of(const draft_t *draft, const definition_t *function, entry_t entry)
{
    long parameters = (long)parameters_of(function).count;
    long merit = is_called_within(&draft->functions, function) ? 0 : 1;

    if (entry == ENTRY_MALLOC) /* a malloc in a file that has other allocators is often a stub */
        return 100L *
                   (strcasestr(function->name, "malloc") && !text_equal(function->name, "malloc")) -
               2 * parameters - text_equal(function->name, "malloc");
    merit += 10 * (long)likeness(function->name, draft->chosen[ENTRY_MALLOC]->name);
    return merit + (entry == ENTRY_INIT ? 2 * parameters : -2 * parameters);
}

static void choose(draft_t *draft, entry_t entry)
{
    const definitions_t *all = &draft->functions;
    const definition_t **best = &draft->chosen[entry];

    for (const definition_t *it = all->items; it < all->items + all->count; it++) {
        bool is_lazy =
            entry == ENTRY_INIT && parameters_of(it).count == 0 && is_called_within(all, it);

        if (!is_candidate(it, entry) || is_lazy || is_constructor(&draft->tokens, it->name))
            continue;
        if (!*best || merit_of(draft, it, entry) > merit_of(draft, *best, entry))
            *best = it;
    }
}

static bool choose_all(draft_t *draft)
{
    choose(draft, ENTRY_MALLOC);
    if (!draft->chosen[ENTRY_MALLOC])
        return false;
    for (entry_t entry = 0; entry < ENTRY_COUNT; entry++)
        choose(draft, entry);

    parameters_t parameters = parameters_of(draft->chosen[ENTRY_MALLOC]);

    draft->has_handle = !is_number(&parameters.items[0]) && !is_file_name(&parameters.items[0]);
    return draft->chosen[ENTRY_FREE] != NULL;
}

bool draft_is_possible(const strings_t *tokens)
{
    return choose_all(&(draft_t){.tokens = *tokens, .functions = tokens_functions(tokens)});
}

/* ---- Writing the calls ---- */

static void remark(draft_t *draft, const char *text)
{
    text_append(&draft->body, "/* %s */\n", text);
}

static void write_prototype(draft_t *draft, const definition_t *function)
{
    parameters_t parameters = parameters_of(function);
    const char *result = plain_type(&function->type);
    strings_t types = {0};

    for (const strings_t *it = parameters.items; it < parameters.items + parameters.count; it++)
        strings_add(&types, is_number(it) && !is_integer(it) ? "size_t" : plain_type(it));
    text_append(&draft->prototypes, "%s%s%s(%s);\n", result, text_ends(result, "*") ? "" : " ",
                function->name, types.count ? strings_join(&types, ", ") : "void");
}

/* Starts on an entry point: says which function it calls, and which others it might have. */
static void begin_entry(draft_t *draft, entry_t entry)
{
    const definitions_t *all = &draft->functions;
    strings_t others = {0};

    write_prototype(draft, draft->chosen[entry]);
    text_append(&draft->body, "\n");
    for (const definition_t *it = all->items; it < all->items + all->count; it++)
        if (it != draft->chosen[entry] && is_candidate(it, entry))
            strings_add(&others, it->name);
    if (others.count)
        remark(draft, text_format("Chosen over %s.", strings_join(&others, ", ")));
}

/* What to pass for a parameter that the driver has no value for. */
static const char *filler_for(draft_t *draft, const strings_t *parameter)
{
    const char *value = is_number(parameter) ? "0" : "NULL";

    if (is_pointer(parameter) && strings_contain(parameter, "char"))
        value = "\"trace\"";
    remark(draft, text_format("A trace has no `%s`, so it is %s.",
                              parameter->items[parameter->count - 1], value));
    return value;
}

static void write_entry(draft_t *draft, entry_t entry)
{
    parameters_t parameters = parameters_of(draft->chosen[entry]);
    const char *pointer = ENTRY_POINTS[entry].pointer;
    const char *sizes[] = {ENTRY_POINTS[entry].sizes[0], ENTRY_POINTS[entry].sizes[1], NULL};
    strings_t arguments = {0};
    size_t used = 0;

    begin_entry(draft, entry);
    if (entry == ENTRY_MEMALIGN && is_called(&parameters.items[parameters.count - 1], "*align*")) {
        remark(draft, "By its parameters' names, it takes the alignment last.");
        sizes[0] = "size";
        sizes[1] = "alignment";
    }
    for (const strings_t *it = parameters.items; it < parameters.items + parameters.count; it++) {
        if (it == parameters.items && draft->has_handle) {
            strings_add(&arguments, "state");
        } else if (is_number(it) && sizes[used]) {
            strings_add(&arguments, sizes[used++]);
        } else if (!is_number(it) && !is_file_name(it) && pointer) {
            strings_add(&arguments, pointer);
            pointer = NULL;
        } else {
            strings_add(&arguments, filler_for(draft, it));
        }
    }
    text_append(&draft->body, "%s\n{\n    %s%s(%s);\n}\n", ENTRY_POINTS[entry].head,
                entry == ENTRY_FREE ? "" : "return ", draft->chosen[entry]->name,
                strings_join(&arguments, ", "));
}

/* ---- Writing the init ---- */

/* What an init has been given so far. */
typedef struct {
    bool has_start, has_size, has_state;
    strings_t arguments;
} init_call_t;

static const char *number_for_init(draft_t *draft, init_call_t *call, const strings_t *parameter)
{
    const char *name = parameter->items[parameter->count - 1], *value = "16";

    if (is_called(parameter, "*align*")) {
        value = "ALIGNMENT";
    } else if (!call->has_size && !is_called(parameter, "*blocks* *count* *split* *thresh*")) {
        value = call->has_start ? "size" : "MAX_HEAP";
        call->has_size = true;
    } else if (is_called(parameter, "*blocks* *count*")) {
        value = "32768";
    }
    if (!text_equal(value, "size"))
        remark(draft, text_format("`%s` is %s%s.", name, value,
                                  text_equal(value, "MAX_HEAP")
                                      ? ", from --heap. All that it maps counts as its heap"
                                      : ""));
    return value;
}

static const char *pointer_for_init(draft_t *draft, init_call_t *call, const strings_t *parameter)
{
    if (!call->has_start) {
        call->has_start = true;
        return "start";
    }
    if (call->has_size)
        return filler_for(draft, parameter);
    call->has_size = true;
    remark(draft, text_format("`%s` is taken for the end of the region.",
                              parameter->items[parameter->count - 1]));
    return "(char *)start + size";
}

/* The statements that make the call, and return whether it worked. */
static char *init_statements(draft_t *draft, const init_call_t *call)
{
    const definition_t *init = draft->chosen[ENTRY_INIT];
    const char *result = plain_type(&init->type), *arguments = strings_join(&call->arguments, ", ");
    char *made = text_format("%s(%s)", init->name, arguments ? arguments : "");

    if (text_equal(result, "void"))
        return text_format("%s;\n    return true;", made);
    if (returns_bool(init))
        return text_format("return %s;", made);
    if (!text_equal(result, "void *")) {
        remark(draft, "A result below 0 is taken for a failure.");
        return text_format("return %s >= 0;", made);
    }
    if (draft->has_handle && !call->has_state)
        return text_format("state = %s;\n    return state != NULL;", made);
    return text_format("return %s != NULL;", made);
}

static void write_init(draft_t *draft)
{
    const definition_t *init = draft->chosen[ENTRY_INIT];
    parameters_t parameters = init ? parameters_of(init) : (parameters_t){0};
    init_call_t call = {.has_state = draft->has_handle &&
                                     (!init || !text_equal(plain_type(&init->type), "void *"))};

    if (call.has_state)
        text_append(&draft->body, "\n/* Each call takes the allocator's state first. This is room "
                                  "for it, as zeros. */\nstatic max_align_t state[31];\n");
    else if (draft->has_handle)
        text_append(&draft->body,
                    "\n/* Each call takes first what %s returned. */\nstatic void *state;\n",
                    init->name);
    if (!init) {
        text_append(&draft->body, "\n/* No init was found, so there is no mm_init. */\n");
        return;
    }
    begin_entry(draft, ENTRY_INIT);
    for (const strings_t *it = parameters.items; it < parameters.items + parameters.count; it++) {
        if (it == parameters.items && call.has_state)
            strings_add(&call.arguments, "state");
        else if (is_number(it))
            strings_add(&call.arguments, number_for_init(draft, &call, it));
        else
            strings_add(&call.arguments, pointer_for_init(draft, &call, it));
    }

    char *statements = init_statements(draft, &call);

    if (call.has_start)
        remark(draft, "The driver gives it a region as large as --heap.");
    text_append(&draft->body, "bool %s\n{\n    %s\n}\n",
                call.has_start ? "mm_init_region(void *start, size_t size)" : "mm_init(void)",
                statements);
}

/* ---- What a course supplied ---- */

/* Functions that some courses hand out as objects, or that take memory from the real system. */
static const struct {
    const char *name, *text;
} SUPPLIES[] = {
    {"sf_mem_grow", "void *sf_mem_grow(void)\n{\n    void *page = mem_sbrk(PAGE_SZ);\n\n"
                    "    return page == (void *)-1 ? NULL : page;\n}\n"},
    {"sf_mem_start", "void *sf_mem_start(void)\n{\n    return mem_heap_lo();\n}\n"},
    {"sf_mem_end", "void *sf_mem_end(void)\n{\n    return (char *)mem_heap_hi() + 1;\n}\n"},
    {"sf_magic", "uint64_t sf_magic(void)\n{\n    return 0;\n}\n"},
    {"sf_show_heap", "void sf_show_heap(void)\n{\n}\n"},
    {"csbrk", "void *csbrk(intptr_t increment)\n{\n    void *start = mem_sbrk(increment);\n\n"
              "    return start == (void *)-1 ? NULL : start;\n}\n"},
    {"my_sbrk", "void *my_sbrk(int increment)\n{\n    return mem_sbrk(increment);\n}\n"},
    {"vTaskSuspendAll", "void vTaskSuspendAll(void)\n{\n}\n"},
    {"xTaskResumeAll", "long xTaskResumeAll(void)\n{\n    return 0;\n}\n"},
};

/* Stony Brook's page has been 1, 4 and 8 KiB. Its header says which. */
static void write_page_size(draft_t *draft, const allocator_t *allocator)
{
    for (size_t i = 0; i < allocator->core_files; i++) {
        const char *macro = find_define(source_code(allocator->sources.files[i].text), "PAGE_SZ");

        if (macro) {
            text_append(&draft->body, "\n/* As in %s. */\n#define %s\n",
                        path_name(allocator->sources.files[i].name),
                        text_trim(text_next_line(&macro)));
            return;
        }
    }
    text_append(
        &draft->body,
        "\n/* A guess, as the file does not say how large a page is. */\n#define PAGE_SZ 4096\n");
}

static void write_supplies(draft_t *draft, const allocator_t *allocator)
{
    if (tokens_call(&draft->tokens, "sf_mem_grow") &&
        !tokens_define(&draft->tokens, "sf_mem_grow", NULL))
        write_page_size(draft, allocator);
    for (size_t i = 0; i < COUNT(SUPPLIES); i++) {
        const char *name = SUPPLIES[i].name;
        bool is_wanted = tokens_call(&draft->tokens, name) ||
                         (text_equal(name, "sf_magic") && strings_contain(&draft->tokens, "MAGIC"));

        if (!is_wanted || tokens_define(&draft->tokens, name, NULL))
            continue;
        text_append(&draft->body, "\n/* The file calls %s, and does not define it. */\n%s", name,
                    SUPPLIES[i].text);
    }
}

bool draft_write(const allocator_t *allocator, FILE *stream)
{
    const char *path = allocator->name;
    draft_t draft = {.tokens = tokens_of_source(allocator->sources.files[0].text)};

    draft.functions = tokens_functions(&draft.tokens);
    if (tokens_define(&draft.tokens, "mm_malloc", NULL))
        return fail("%s defines mm_malloc, and so needs no adapter", path);
    if (!choose_all(&draft))
        return fail("%s has no public functions that look like a malloc and a free, so write its "
                    "adapter by hand, as docs/reference/adapters.md shows",
                    path);
    write_init(&draft);
    for (entry_t entry = ENTRY_MALLOC; entry < ENTRY_COUNT; entry++)
        if (draft.chosen[entry])
            write_entry(&draft, entry);
    write_supplies(&draft, allocator);
    fputs(
        "/*\n * A draft of an adapter, made from names and types. Check each choice that has a "
        "comment.\n"
        " * Save it as adapter.c, and add `--adapter adapter.c` to a command.\n */\n"
        "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <sys/types.h>\n\n"
        "#include \"config.h\"\n#include \"memlib.h\"\n\n"
        "/* The file's functions. Each type of its own is written as void *, or as size_t. */\n",
        stream);
    fprintf(stream, "%s%s", draft.prototypes, draft.body);
    return true;
}

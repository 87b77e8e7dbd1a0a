/*
 *     mm.c -> preprocess -> dialect -> compile -> add helpers -> hide its names -> link
 */
#include "compile/object.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "rules/escapes.h"
#include "rules/rules.h"
#include "rules/tolls.h"

enum { MAX_PREPROCESSED = 16 << 20 };

/* The allocator's other names are hidden, lest its `clock_gettime` replace the real one. Its data
 * gets sections of its own, so that src/worker/lockstep.c can find it. */
#define HIDE_COMMAND                                                                               \
    "objcopy -G mm_init_int -G mm_init_bool -G mm_malloc -G mm_free -G mm_realloc -G mm_calloc "   \
    "-G mm_checkheap_bool -G mm_checkheap_int -G mm_checkheap_void -G mm_walk -G mm_explain_heap " \
    "-w -G gc_* --rename-section .data=mm_data --rename-section .bss=mm_bss "                      \
    "mm.o"

#define SHIM_SOURCES                                                                               \
    "src/preload/shim.c src/preload/heap.c src/preload/signals.c src/preload/fork.c "              \
    "src/preload/process.c src/preload/attach.c src/worker/crash.c "                               \
    "src/worker/musl.c src/worker/dialect.c memlib.c"

/*
 * Runs the command, and frees it. A failure counts only if it repeats, since one of the compiler's
 * own programs may have been killed, or have found no process to spare.
 */
static bool step(recipe_t *recipe, strings_t command)
{
    enum { TRIES = 2 };
    const sandbox_t *sandbox = recipe->confined ? &recipe->sandbox : NULL;
    outcome_t outcome = {0};
    bool ran = true;

    for (int i = 0; i < TRIES && ran && !outcome.succeeded; i++) {
        ran = tool_run(&command, recipe->folder, sandbox, &outcome);
        free(recipe->output);
        recipe->output = outcome.output;
    }
    strings_free(&command);
    recipe->rejected = ran && !outcome.succeeded;
    return ran && outcome.succeeded;
}

static strings_t words(const char *text)
{
    strings_t command = {0};

    strings_split(&command, text, " ");
    return command;
}

static bool keep(const recipe_t *recipe, const char *name, const char *text)
{
    SCOPED char *path = path_join(recipe->entry, name);

    return file_write_text(path, text);
}

static bool compile(recipe_t *recipe, const char *name, const char *mode)
{
    strings_t command = toolchain_command(&recipe->toolchain, "");

    strings_add_all(&command, &recipe->flags);
    strings_add_all(&command, &recipe->dialect.flags);
    strings_split(&command, mode, " ");
    strings_addf(&command, "-fdebug-prefix-map=%s=%s", recipe->folder,
                 recipe->allocator->sources.folder);
    strings_addf(&command, "-I%s", recipe->toolchain.headers);
    /* Or those headers would pass for the allocator's own, when it lies in the lab's folder. */
    strings_addf(&command, "-fdebug-prefix-map=%s=/usr/include", recipe->toolchain.headers);
    strings_split(&command, "-H -xc", " ");
    strings_addf(&command, "%s%s", strchr("-@", name[0]) ? "./" : "", name);

    bool compiled = step(recipe, command);

    if (compiled || recipe->rejected)
        tool_take_headers(recipe->output, recipe->folder, recipe->headers);
    return compiled;
}

static bool look_for_escapes(recipe_t *recipe, const char *name)
{
    if (!recipe->metered || recipe->escape)
        return true;
    if (!compile(recipe, name, "-S -g0 -w -o part.s"))
        return false;

    SCOPED char *path = path_join(recipe->folder, "part.s");
    SCOPED char *assembly = file_read(path, MAX_PREPROCESSED, NULL);

    if (!assembly || !all_code_is_counted(assembly))
        recipe->escape = text_copy(assembly ? fail_message() : "it has too much code to meter");
    return true;
}

static bool detect_dialect(recipe_t *recipe)
{
    if (!compile(recipe, recipe->allocator->sources.files[0].name, "-E -w -o mm.i"))
        return false;

    SCOPED char *path = path_join(recipe->folder, "mm.i");
    SCOPED char *text = file_read(path, MAX_PREPROCESSED, NULL);

    if (text && dialect_detect(&recipe->dialect, text))
        return true;
    free(recipe->output);
    recipe->output = text_copy(text ? fail_message() : "its macros expand to too much text");
    recipe->rejected = true;
    return false;
}

static bool join(recipe_t *recipe, const strings_t *objects)
{
    strings_t command = toolchain_command(&recipe->toolchain, "-o mm.o");

    strings_add_all(&command, objects);
    strings_add_all(&command, &recipe->toolchain.partial);
    return step(recipe, command);
}

static bool list_symbols(recipe_t *recipe, const char *object, symbols_t *symbols)
{
    strings_t command = words("nm -P");

    strings_add(&command, object);
    if (!step(recipe, command))
        return false;
    *symbols = symbols_parse(recipe->output, "");
    return true;
}

/* Whether the helper mentions a name that is missing or, once it is compiled, defines one. */
static bool supplies(const symbols_t *wanting, const source_t *helper, const symbols_t *defined)
{
    for (const symbol_t *it = wanting->items; it < wanting->items + wanting->count; it++)
        if (symbol_is_undefined(it) && !rules_allow(it->name) &&
            (defined ? symbols_export(defined, it->name) : !!strstr(helper->text, it->name)))
            return true;
    return false;
}

/* Adds the helper to `objects` if it is needed. Another allocator in the folder never is. */
static bool try_helper(recipe_t *recipe, size_t index, const symbols_t *wanting, strings_t *objects,
                       char **complaints)
{
    const source_t *helper = &recipe->allocator->sources.files[index];
    SCOPED char *object = text_format("part%zu.o", index), *mode = text_format("-c -o %s", object);
    symbols_t defined = {0};

    if (!text_ends(helper->name, ".c") || strings_contain(objects, object) ||
        !supplies(wanting, helper, NULL))
        return true;
    if (!compile(recipe, helper->name, mode)) {
        text_append(complaints, "%s", recipe->rejected ? recipe->output : "");
        return recipe->rejected; /* which matters only if the link then fails */
    }
    if (!list_symbols(recipe, object, &defined))
        return false;

    bool needed = supplies(wanting, helper, &defined) && !symbols_export(&defined, "mm_malloc");

    if (needed)
        strings_add(objects, object);
    symbols_free(&defined);
    return !needed || look_for_escapes(recipe, helper->name);
}

/* Makes mm.o from the allocator's own object and the helpers that it needs, and that they need. */
static bool join_with_helpers(recipe_t *recipe, char **complaints)
{
    const allocator_t *allocator = recipe->allocator;
    SCOPED_STRINGS strings_t objects = words("part0.o");
    bool sound = join(recipe, &objects);

    for (size_t i = allocator->core_files; sound && i < allocator->sources.count;) {
        symbols_t wanting = {0};
        size_t count = objects.count;

        sound = list_symbols(recipe, "mm.o", &wanting);
        for (; sound && i < allocator->sources.count && objects.count == count; i++)
            sound = try_helper(recipe, i, &wanting, &objects, complaints);
        symbols_free(&wanting);
        if (sound && objects.count > count) {
            sound = join(recipe, &objects);
            i = allocator->core_files;
        }
    }
    return sound;
}

static bool hide_names(recipe_t *recipe)
{
    strings_t command = words(HIDE_COMMAND);

    strings_add_all(&command, &recipe->dialect.renames);
    return step(recipe, command);
}

/* Writes tolls.s for the calls in mm.o, and adds the renames that lead to it to `command`. */
static bool set_up_tolls(recipe_t *recipe, strings_t *command)
{
    symbols_t symbols = {0};

    if (!list_symbols(recipe, "mm.o", &symbols))
        return false;

    SCOPED char *path = path_join(recipe->folder, "tolls.s");
    SCOPED char *assembly = tolls_for(&symbols, command);

    symbols_free(&symbols);
    return assembly && file_write_text(path, assembly);
}

/* It comes after the symbols are kept, so the rules see the names that the allocator used. */
static bool redirect_calls(recipe_t *recipe)
{
    strings_t command = words("objcopy mm.o");

    strings_add_all(&command, &recipe->redirects);
    if (recipe->metered && !set_up_tolls(recipe, &command)) {
        strings_free(&command);
        return false;
    }
    return step(recipe, command);
}

static bool link_worker(recipe_t *recipe, const char *complaints)
{
    strings_t command = recipe->library
                            ? toolchain_library_command(&recipe->toolchain, SHIM_SOURCES)
                            : toolchain_command(&recipe->toolchain, "");

    strings_add(&command, "mm.o");
    if (recipe->metered)
        strings_add(&command, "tolls.s");
    if (!recipe->library)
        strings_add(&command, recipe->toolchain.runtime);
    strings_addf(&command, "-o%s/worker", recipe->entry);
    strings_split(&command, recipe->library ? "-lm -ldl -Wl,--no-undefined" : WORKER_LINK_FLAGS,
                  " ");
    if (step(recipe, command))
        return true;
    if (recipe->rejected && complaints)
        text_append(&recipe->output, "%s", complaints);
    return false;
}

bool make_worker(recipe_t *recipe, const char *flags)
{
    SCOPED char *complaints = NULL;
    const char *name = recipe->allocator->sources.files[0].name;

    free(recipe->escape);
    recipe->escape = NULL;
    dialect_free(&recipe->dialect);
    strings_split(&recipe->dialect.flags, flags, " ");
    return detect_dialect(recipe) && compile(recipe, name, "-c -o part0.o") &&
           keep(recipe, "warnings", recipe->output) && look_for_escapes(recipe, name) &&
           join_with_helpers(recipe, &complaints) &&
           keep(recipe, "escape", recipe->escape ? recipe->escape : "") && hide_names(recipe) &&
           step(recipe, words("nm -P -l mm.o")) && keep(recipe, "symbols", recipe->output) &&
           step(recipe, words("size mm.o")) && keep(recipe, "sizes", recipe->output) &&
           redirect_calls(recipe) && link_worker(recipe, complaints);
}

/* The empty file has the allocator's own name, in case that is what the fault goes by. */
bool tools_work(recipe_t *recipe)
{
    const char *name = recipe->allocator->sources.files[0].name;

    folder_remove(recipe->folder);

    SCOPED char *path = path_join(recipe->folder, name);

    if (!folder_make(recipe->folder) || !file_write_text(path, "int mm_init(void) { return 0; }\n"))
        return false;
    dialect_free(&recipe->dialect);
    if (compile(recipe, name, "-c -o mm.o") && hide_names(recipe) && redirect_calls(recipe) &&
        link_worker(recipe, NULL))
        return true;
    if (recipe->rejected)
        fail("this machine cannot compile even an empty allocator: %.600s", recipe->output);
    return false;
}

/*
 * One attempt to take the copy of the sources through the tools:
 *
 *     mm.c -> preprocess -> dialect -> compile -> add adapter and helpers -> hide its names -> link
 */
#include "compile/compile_private.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "shared/shared.h"

/* ---- Steps ---- */

bool recipe_reject(recipe_t *recipe, const char *message)
{
    recipe->output = text_copy(message);
    recipe->rejected = true;
    return false;
}

/* The allocator's files have relative names. The system's headers do not. */
bool is_error_in_own_text(const char *output)
{
    if (tells_of(output, "fatal error|internal compiler|(^|\n)/[^\n]*: error: "))
        return false;
    return tells_of(output, "(^|\n)[^ \n][^\n]*:[0-9]+:[0-9]+: error: ");
}

/*
 * Runs a tool on the copy of the sources. Sets `output` and `rejected`. Unless it points into the
 * text, a failure counts only if it repeats: one of the compiler's own programs may have been
 * killed, or have found no process to spare.
 */
static bool recipe_run(recipe_t *recipe, strings_t command)
{
    enum { TRIES = 2 };
    const sandbox_t *sandbox = recipe->confined ? &recipe->sandbox : NULL;
    outcome_t outcome;

    recipe->rejected = false;
    for (int i = 0; i < TRIES; i++) {
        if (!tool_run(&command, recipe->folder, sandbox, &outcome))
            return false;
        recipe->output = outcome.output;
        if (outcome.succeeded)
            return true;
        if (is_error_in_own_text(outcome.output))
            break;
    }
    recipe->rejected = true;
    return false;
}

/* ---- The compiler ---- */

/*
 * From a C file to an object file. Where the assembly has to be checked, the object is made from
 * the very text that was read: a file that is compiled twice can come out in two ways.
 */

enum { MAX_TEXT_BYTES = 16 << 20 };

/* `mode` is the compiler's -E, -S or -c, with the file to write. */
static bool compile(recipe_t *recipe, const char *name, const char *mode)
{
    strings_t command = toolchain_command(&recipe->toolchain, "");

    strings_add_all(&command, &recipe->flags);
    strings_add_all(&command, &recipe->dialect.flags);
    if (recipe->screened)
        strings_add_all(&command, &recipe->toolchain.screened);
    strings_split(&command, mode, " ");
    strings_addf(&command, "-fdebug-prefix-map=%s=%s", recipe->folder,
                 recipe->allocator->sources.folder);
    strings_addf(&command, "-I%s", recipe->supplied);
    /* Or our string.h would pass for the allocator's own, when it lies in that one's folder. */
    strings_addf(&command, "-fdebug-prefix-map=%s=/usr/include", recipe->supplied);
    strings_split(&command, "-H -xc", " ");
    strings_addf(&command, "%s%s", strchr("-@", name[0]) ? "./" : "", name);

    bool compiled = recipe_run(recipe, command);

    if (!compiled && !recipe->rejected)
        return false;
    if (recipe->screened && !screen_output(recipe))
        return recipe_reject(recipe, fail_message());

    strings_t headers = tool_take_headers(recipe->output);

    if (recipe->screened && !screen_files(recipe, name, &headers))
        return recipe_reject(recipe, fail_message());
    tool_note_headers(&headers, recipe->folder, recipe->headers);
    return compiled;
}

/* The file's text after preprocessing, or NULL. */
static char *compiler_preprocess(recipe_t *recipe, const char *name)
{
    if (!compile(recipe, name, "-E -w -o mm.i"))
        return NULL;

    char *path = path_join(recipe->folder, "mm.i");
    char *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!text)
        recipe_reject(recipe, "its macros expand to too much text");
    return text;
}

/* The text of PART.s, or NULL. */
static char *compiler_assembly(recipe_t *recipe, const char *part)
{
    char *path = text_format("%s/%s.s", recipe->folder, part);
    char *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!text)
        recipe_reject(recipe, "it has too much code");
    return text;
}

/* Puts in the place of PART.s a text that can read no file. */
static bool make_assembly_safe(recipe_t *recipe, const char *part)
{
    char *path = text_format("%s/%s.s", recipe->folder, part);
    char *assembly = compiler_assembly(recipe, part);

    if (!assembly)
        return false;

    char *safe = screen_assembly(assembly);

    if (!safe)
        return recipe_reject(recipe, fail_message());
    return file_write_text(path, safe);
}

/* Puts the flavour's hooks into PART.s. If it would escape them it still builds, to be refused. */
static bool add_hooks(recipe_t *recipe, const char *part)
{
    char *assembly = compiler_assembly(recipe, part);

    if (!assembly)
        return false;

    char *hooked = recipe->flavour == FLAVOUR_THREADED
                       ? fit_to_threads(assembly)
                       : instrument(assembly, recipe->toolchain.bits);

    recipe->unhooked = hooked ? NULL : text_copy(fail_message());
    return !hooked || file_write_text(text_format("%s/%s.s", recipe->folder, part), hooked);
}

/* Adds the assembler's messages to the compiler's. */
static bool assemble(recipe_t *recipe, const char *part)
{
    const char *warnings = recipe->output;
    char *arguments = text_format("-c -o %s.o %s.s", part, part);
    bool assembled = recipe_run(recipe, toolchain_command(&recipe->toolchain, arguments));

    recipe->output = text_format("%s%s", warnings, recipe->output);
    return assembled;
}

/* Makes PART.o, and leaves the warnings in `output`. */
static bool compiler_make_object(recipe_t *recipe, const char *name, const char *part)
{
    char *to_object = text_format("-c -o %s.o", part);
    char *to_assembly = text_format("-S -o %s.s", part);

    bool has_hooks = recipe->flavour == FLAVOUR_METERED || recipe->flavour == FLAVOUR_THREADED;

    if (!recipe->screened && !has_hooks)
        return compile(recipe, name, to_object);
    if (!compile(recipe, name, to_assembly))
        return false;
    if (recipe->screened && !make_assembly_safe(recipe, part))
        return false;
    if (has_hooks && !add_hooks(recipe, part))
        return false;
    return assemble(recipe, part);
}

/* ---- From objects to a worker ---- */

enum { MAX_OBJECT_BYTES = 128 << 20 };

/*
 * The allocator's other names are hidden, lest its `clock_gettime` replace the real one. Its data
 * gets sections of its own, so that src/worker/state.c can find it.
 */
#define HIDE_COMMAND                                                                               \
    "objcopy -G mm_init_int -G mm_init_bool -G mm_malloc -G mm_free -G mm_realloc -G mm_calloc "   \
    "-G mm_checkheap_bool -G mm_checkheap_int -G mm_checkheap_void -G mm_walk -G mm_explain_heap " \
    "-G mm_memalign -G mm_posix_memalign "                                                         \
    "-G mm_init_region -G validate_heap_bool -G mm_check_bool -G mm_check_void -w -G gc_* "        \
    "--rename-section .data=mm_data --rename-section .sdata=mm_data "                              \
    "--rename-section .bss=mm_bss --rename-section .sbss=mm_bss "                                  \
    "mm.o"

/* With no target, nm first loads every plugin for LTO, which takes ten times as long as its job. */
#define NM_COMMAND "nm -P --target=default"

#define SHIM_SOURCES                                                                               \
    "memlib.c src/worker/space.c src/worker/system_calls.c src/worker/entry_points.c "             \
    "src/worker/crash.c src/preload/attach.c src/preload/interpose.c src/preload/shim.c"

/* It reads headers of the C library's, of the compiler's and of ours, as any allocator does. */
#define EMPTY_ALLOCATOR "#include <stdio.h>\n#include <string.h>\nint mm_init(void) { return 0; }\n"

static strings_t words(const char *text)
{
    strings_t command = {0};

    strings_split(&command, text, " ");
    return command;
}

/* Leaves a file in the entry. It is empty if `text` is NULL. */
static bool keep(const recipe_t *recipe, const char *name, const char *text)
{
    return file_write_text(path_join(recipe->entry, name), text ? text : "");
}

/* Notes whether mm.o has code that would run too early, or globals that the audit would lose. */
static bool look_at_sections(recipe_t *recipe)
{
    char *path = path_join(recipe->folder, "mm.o");
    size_t size;
    char *object = file_read(path, MAX_OBJECT_BYTES, &size);

    if (!object)
        return false;

    /* Nobody asks whether the other flavours keep the rules, and a file can tell them apart. */
    bool is_judged = recipe->flavour == FLAVOUR_FAST || recipe->flavour == FLAVOUR_METERED;
    bool is_kept = nothing_runs_early(object, size);

    if (!is_kept && recipe->confined && !is_judged)
        return recipe_reject(recipe, fail_message());
    if (is_kept && is_judged)
        is_kept = globals_are_ordinary(object, size, recipe->array != NULL);
    if (!is_kept && !recipe->escape)
        recipe->escape = text_copy(fail_message());
    return true;
}

static bool detect_dialect(recipe_t *recipe, const char *name)
{
    char *text = compiler_preprocess(recipe, name);

    if (!text)
        return false;
    dialect_detect(&recipe->dialect, text, recipe->allocator->adapter);
    return true;
}

static bool join(recipe_t *recipe, const strings_t *objects)
{
    strings_t command = toolchain_command(&recipe->toolchain, "-o mm.o");

    strings_add_all(&command, objects);
    strings_add_all(&command, &recipe->toolchain.partial);
    if (!recipe->array)
        return recipe_run(recipe, command);

    /* With -fno-common, a variable that a header defines is in each file that includes it. */
    strings_split(&command, "-Wl,-T,array.ld -Wl,--allow-multiple-definition", " ");
    return file_write_text(path_join(recipe->folder, "array.ld"),
                           array_script(recipe->array->name)) &&
           recipe_run(recipe, command);
}

static bool list_symbols(recipe_t *recipe, const char *object, symbols_t *symbols)
{
    strings_t command = words(NM_COMMAND);

    strings_add(&command, object);
    if (!recipe_run(recipe, command))
        return false;
    *symbols = symbols_parse(recipe->output, "");
    return true;
}

enum { WANTED = '!' }; /* in place of nm's letter, for a function that the driver will call */

static bool is_missing(const symbol_t *symbol)
{
    if (symbol->type == WANTED)
        return true;
    return symbol_is_undefined(symbol) && !rules_allow(symbol->name);
}

static bool mentions_missing_name(const source_t *helper, const symbols_t *wanting)
{
    for (const symbol_t *it = wanting->items; it < wanting->items + wanting->count; it++)
        if (is_missing(it) && strstr(helper->text, it->name))
            return true;
    return false;
}

static bool defines_missing_name(const symbols_t *defined, const symbols_t *wanting)
{
    for (const symbol_t *it = wanting->items; it < wanting->items + wanting->count; it++)
        if (is_missing(it) && symbols_export(defined, it->name))
            return true;
    return false;
}

/* Adds the helper to `objects` if it is needed. Another allocator in the folder never is. */
static bool try_helper(recipe_t *recipe, size_t index, const symbols_t *wanting, strings_t *objects,
                       char **complaints)
{
    const source_t *helper = &recipe->allocator->sources.files[index];
    char *part = text_format("part%zu", index), *object = text_format("%s.o", part);
    symbols_t defined = {0};

    if (!text_ends(helper->name, ".c") || strings_contain(objects, object))
        return true;
    if (helper->is_courses && recipe->headers_used != HEADERS_OF_COURSE)
        return true; /* with no prototypes, its functions would be called wrongly */
    if (!mentions_missing_name(helper, wanting))
        return true;
    if (!compiler_make_object(recipe, helper->name, part)) {
        if (recipe->rejected)
            text_append(complaints, "%s", recipe->output);
        return recipe->rejected; /* which matters only if the link then fails */
    }
    if (!list_symbols(recipe, object, &defined))
        return false;

    const char *own_malloc = recipe->dialect.names.items[ENTRY_MALLOC];
    bool needed = defines_missing_name(&defined, wanting) &&
                  !symbols_export(&defined, "mm_malloc") && !symbols_export(&defined, own_malloc);

    if (!needed)
        return true;
    strings_add(objects, object);
    if (!recipe->escape)
        recipe->escape = recipe->unhooked;
    return true;
}

/* Adds to `objects` the first helper that mm.o needs, if there is one. */
static bool add_helper(recipe_t *recipe, strings_t *objects, char **complaints)
{
    const allocator_t *allocator = recipe->allocator;
    size_t count = objects->count;
    symbols_t wanting = {0};

    if (allocator->core_files == allocator->sources.count)
        return true;
    if (!list_symbols(recipe, "mm.o", &wanting))
        return false;
    for (size_t i = 0; i < recipe->dialect.functions.count; i++)
        if (!symbols_export(&wanting, recipe->dialect.functions.items[i]))
            symbols_add(&wanting, recipe->dialect.functions.items[i], WANTED);
    for (size_t i = allocator->core_files; i < allocator->sources.count; i++) {
        if (!try_helper(recipe, i, &wanting, objects, complaints))
            return false;
        if (objects->count > count)
            break;
    }
    return true;
}

/* Compiles the adapter, if there is one, and adds it to `objects`. `symbols` are then its own. */
static bool add_adapter(recipe_t *recipe, strings_t *objects, symbols_t *symbols)
{
    symbols_t of_file = {0};

    if (!recipe->allocator->adapter)
        return true;
    if (!compiler_make_object(recipe, ADAPTER_FILE, "adapter"))
        return recipe->rejected &&
               adapter_blame(recipe, text_format("it does not compile:\n%s", recipe->output));
    if (recipe->unhooked)
        return adapter_blame(recipe, recipe->unhooked);
    if (!list_symbols(recipe, "adapter.o", symbols) || !list_symbols(recipe, "part0.o", &of_file))
        return false;
    strings_add(objects, "adapter.o");
    return adapter_stands_apart(recipe, symbols, &of_file);
}

/* Makes mm.o from the allocator's own object and the helpers that it needs, and that they need. */
static bool join_with_helpers(recipe_t *recipe, char **complaints)
{
    strings_t objects = words("part0.o");
    symbols_t of_adapter = {0}, of_whole = {0};
    size_t joined = 0;

    if (!add_adapter(recipe, &objects, &of_adapter))
        return false;

    while (joined < objects.count) {
        if (!join(recipe, &objects))
            return false;
        joined = objects.count;
        if (!add_helper(recipe, &objects, complaints))
            return false;
    }
    if (!recipe->allocator->adapter || *complaints) /* a helper that is broken may have the rest */
        return true;
    return list_symbols(recipe, "mm.o", &of_whole) &&
           adapter_is_served(recipe, &of_adapter, &of_whole);
}

static bool hide_names(recipe_t *recipe)
{
    strings_t command = words(HIDE_COMMAND);
    strings_t calls = words(recipe->allocator->foreign ? "" : SIMULATED);

    if (calls.count && recipe->flavour != FLAVOUR_LIBRARY)
        strings_split(&calls, SIMULATED_FOR_THREADS, " ");
    strings_add_all(&command, &recipe->dialect.renames);
    for (size_t i = 0; i < calls.count; i++)
        strings_addf(&command, "--redefine-sym=%s=" SIMULATED_PREFIX "%s", calls.items[i],
                     calls.items[i]);

    if (recipe->array) /* only its address is needed, and not its zeros: any small file will do */
        strings_add(&command, "--update-section=" ARRAY_SECTION "=array.ld");

    /* The early constructor that gcc or clang adds here only calls an empty __tsan_init. */
    if (recipe->flavour == FLAVOUR_WATCHED || recipe->flavour == FLAVOUR_THREADED)
        strings_split(&command, "-R .init_array.00099 -R .init_array.0", " ");
    return recipe_run(recipe, command);
}

/* Writes tolls.s for the calls in mm.o, and adds the renames that lead to it to `command`. */
static bool set_up_tolls(recipe_t *recipe, strings_t *command)
{
    symbols_t symbols = {0};

    if (!list_symbols(recipe, "mm.o", &symbols))
        return false;

    char *path = path_join(recipe->folder, "tolls.s");

    return file_write_text(path, tolls_for(&symbols, recipe->toolchain.bits, command));
}

/* It comes after the symbols are kept, so the rules see the names that the allocator used. */
static bool redirect_calls(recipe_t *recipe)
{
    strings_t command = words("objcopy mm.o");

    strings_add_all(&command, &recipe->redirects);
    if (recipe->flavour == FLAVOUR_METERED && !set_up_tolls(recipe, &command))
        return false;
    return recipe_run(recipe, command);
}

static bool link_library(recipe_t *recipe)
{
    strings_t command = library_command(&recipe->toolchain, SHIM_SOURCES);
    symbols_t symbols = {0};

    if (!list_symbols(recipe, "mm.o", &symbols))
        return false;
    for (symbol_t *it = symbols.items; it < symbols.items + symbols.count; it++)
        if (text_starts(it->name, SHIM_PREFIX))
            it->name += strlen(SHIM_PREFIX);
    strings_addf(&command, "-DUSES_PAGES=%d",
                 (memory_used(&symbols) & (MEMORY_MEM_MAP | MEMORY_MMAP)) != 0);
    strings_split(&command, "mm.o -lm -ldl -Wl,--no-undefined", " ");
    strings_addf(&command, "-o%s/worker", recipe->entry);
    return keep(recipe, LIBRARIES_FILE, NULL) && recipe_run(recipe, command);
}

/* The runtime is not needed until now, so a file that does not compile never waits for it. */
static bool link_worker(recipe_t *recipe)
{
    toolchain_t *toolchain = &recipe->toolchain;
    strings_t command = toolchain_command(toolchain, "mm.o");

    assert(!recipe->rejected);
    if (recipe->flavour == FLAVOUR_LIBRARY)
        return link_library(recipe);
    if (!runtime_open(toolchain))
        return false;
    if (!file_copy(path_join(toolchain->runtime, LIBRARIES_FILE),
                   path_join(recipe->entry, LIBRARIES_FILE)))
        return false;
    if (recipe->flavour == FLAVOUR_METERED) /* no constant may be run as code */
        strings_split(&command, "tolls.s -Wl,-z,separate-code,-z,noexecstack", " ");
    if (recipe->array)
        strings_addf(&command, "-Wl,--section-start=" ARRAY_SECTION "=%#x", ARRAY_START);
    strings_addf(&command, "%s/runtime.o", toolchain->runtime);
    strings_split(&command, WORKER_LINK_FLAGS, " ");
    strings_addf(&command, "-o%s/worker", recipe->entry);
    return recipe_run(recipe, command);
}

static bool keep_output_of(recipe_t *recipe, const char *command, const char *name)
{
    if (!recipe_run(recipe, words(command)))
        return false;
    return keep(recipe, name, recipe->output);
}

/* Leaves in the entry what the rules need to know about mm.o. */
static bool describe_object(recipe_t *recipe)
{
    if (!look_at_sections(recipe))
        return false;
    if (!keep(recipe, "escape", recipe->escape))
        return false;
    if (!keep(recipe, "array",
              recipe->array
                  ? text_format("%s %" PRIu64, array_name(recipe->array->name), recipe->array->size)
                  : NULL))
        return false;
    if (!keep_output_of(recipe, NM_COMMAND " -l mm.o", "symbols"))
        return false;
    return keep_output_of(recipe, "size mm.o", "sizes");
}

static bool append_to_own_file(const recipe_t *recipe, const char *text)
{
    char *path = path_join(recipe->folder, recipe->allocator->sources.files[0].name);
    FILE *file = fopen(path, "ae");

    if (!file)
        return fail_errno("cannot write %s", path);
    fputs(text, file);
    if (fclose(file) != 0)
        return fail_errno("cannot write %s", path);
    return true;
}

/* Only for -D, since a checker that nothing calls is left out of the build, and so of the rules. */
static bool add_checkers_caller(const recipe_t *recipe)
{
    const checker_t *checker = &recipe->dialect.checker;

    if (!keep(recipe, "checker", checker->remark))
        return false;
    if (!recipe->calls_checker || !checker->caller || recipe->array) /* then it is there already */
        return true;
    return append_to_own_file(recipe, checker->caller);
}

static bool compile_own_file(recipe_t *recipe)
{
    const char *name = recipe->allocator->sources.files[0].name;

    if (!detect_dialect(recipe, name))
        return false;
    if (!keep(recipe, "names", strings_join(&recipe->dialect.names, " ")) ||
        !keep(recipe, "doubt", recipe->dialect.doubt))
        return false;
    if (!add_checkers_caller(recipe))
        return false;
    if (!compiler_make_object(recipe, name, "part0"))
        return false;
    recipe->escape = recipe->unhooked;
    return keep(recipe, "warnings", recipe->output);
}

/* Makes mm.o, with its names hidden. */
static bool make_object(recipe_t *recipe, const char *flags, char **complaints)
{
    recipe->escape = NULL;
    recipe->dialect = (dialect_t){0};
    strings_split(&recipe->dialect.flags, flags, " ");
    return compile_own_file(recipe) && join_with_helpers(recipe, complaints) && hide_names(recipe);
}

/* If its heap turns out to be an array, mm.o is made again, with that in a section of its own. */
static bool set_array_apart(recipe_t *recipe, const char *flags)
{
    symbols_t symbols = {0};
    char *complaints = NULL;

    if (!recipe->dialect.may_have_array)
        return true;
    if (!list_symbols(recipe, "mm.o", &symbols) || !array_find(recipe, &symbols, &recipe->array))
        return false;
    if (!recipe->array)
        return true;
    return make_object(recipe, text_format("%s -fdata-sections -fno-common", flags), &complaints);
}

/* Adds what may explain a link that failed. */
static void explain_link(recipe_t *recipe, const char *complaints)
{
    const dialect_t *dialect = &recipe->dialect;

    if (complaints)
        text_append(&recipe->output, "%s", complaints);
    else if (recipe->allocator->family == FAMILY_ALLOCATORS &&
             (dialect->doubt || dialect->may_have_array))
        text_append(&recipe->output, "If its course supplies what is missing, an adapter can "
                                     "define that. `mdriver adapter` drafts one.\n");
}

bool make_worker(recipe_t *recipe, const char *flags)
{
    char *complaints = NULL;

    recipe->array = NULL;
    if (!make_object(recipe, flags, &complaints) || !set_array_apart(recipe, flags))
        return false;
    if (!describe_object(recipe))
        return false;
    if (!redirect_calls(recipe))
        return false;
    if (link_worker(recipe))
        return true;
    if (recipe->rejected)
        explain_link(recipe, complaints);
    return false;
}

/* The empty file has the allocator's own name, in case that is what the fault goes by. */
static bool build_empty_allocator(recipe_t *recipe)
{
    const char *name = recipe->allocator->sources.files[0].name;

    folder_remove(recipe->folder);

    char *path = path_join(recipe->folder, name);

    if (!folder_make(recipe->folder) || !file_write_text(path, EMPTY_ALLOCATOR))
        return false;
    recipe->dialect = (dialect_t){0};
    recipe->array = NULL;
    if (!compiler_make_object(recipe, name, "mm"))
        return false;
    if (!hide_names(recipe))
        return false;
    if (!redirect_calls(recipe))
        return false;
    return link_worker(recipe);
}

bool tools_work(recipe_t *recipe)
{
    if (!runtime_open(&recipe->toolchain))
        return false;
    if (build_empty_allocator(recipe))
        return true;
    if (!recipe->rejected)
        return false;
    fail("this machine cannot compile even an empty allocator: %.600s", recipe->output);
    if (recipe->confined)
        fail_naming_sandbox();
    return false;
}

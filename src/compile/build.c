#include "compile/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/cache.h"
#include "compile/dialect.h"
#include "compile/policies.h"

enum { MAX_TOOL_OUTPUT = 16 << 20 };

/* As lenient as the compilers that the courses' files were written with. */
#define COMPILE_FLAGS                                                                              \
    "-std=gnu11 -O2 -gdwarf-4 -fno-strict-aliasing -fgnu89-inline -fcommon -fno-pie "              \
    "-fno-builtin-malloc -U_FORTIFY_SOURCE -DDRIVER -Wall -Wno-unused-function -iquote . "         \
    "-idirafter ."

/* The allocator's names are hidden, lest its `clock_gettime` or `main` replace the real one. */
#define HIDE_FLAGS                                                                                 \
    "-G mm_init_int -G mm_init_bool -G mm_malloc -G mm_free -G mm_realloc -G mm_calloc "           \
    "-G mm_checkheap_bool -G mm_checkheap_int -G mm_checkheap_void -G mm_walk"

typedef struct {
    const sources_t *sources;
    toolchain_t toolchain;
    strings_t flags, macros;
    dialect_t dialect;
    const char *entry; /* the cache entry being filled */
    char *stage;       /* the copy of the sources, where the tools run */
    char *output;      /* of the last tool */
    bool rejected;     /* a tool failed, and `output` says why */
} recipe_t;

/* Runs the command, and frees it. */
static bool step(recipe_t *recipe, strings_t command)
{
    outcome_t outcome;
    bool ran = tool_run(&command, recipe->stage, &outcome);

    strings_free(&command);
    free(recipe->output);
    recipe->output = outcome.output;
    recipe->rejected = ran && !outcome.succeeded;
    return ran && outcome.succeeded;
}

static strings_t words(const char *text)
{
    strings_t command = {0};

    strings_split(&command, text, " ");
    return command;
}

static bool compile(recipe_t *recipe, const char *name, const char *mode, const char *product)
{
    strings_t command = toolchain_command(&recipe->toolchain, mode);

    strings_add_all(&command, &recipe->flags);
    strings_add_all(&command, &recipe->dialect.flags);
    strings_addf(&command, "-fdebug-prefix-map=%s=%s", recipe->stage, recipe->sources->folder);
    strings_addf(&command, "-o%s", product);
    strings_add(&command, "-xc");
    strings_addf(&command, "%s%s", strchr("-@", name[0]) ? "./" : "", name);
    return step(recipe, command);
}

/* A plain `#define CHUNK 4096` would win over -D, so in the copy it defines another name. */
static bool override_defines(const recipe_t *recipe)
{
    for (size_t i = 0; i < recipe->sources->count; i++) {
        const source_t *file = &recipe->sources->files[i];
        SCOPED char *text = text_copy(file->text), *path = path_join(recipe->stage, file->name);

        for (size_t k = 0; k < recipe->macros.count; k++) {
            const char *macro = recipe->macros.items[k];
            SCOPED char *name = must_have(strndup(macro, strcspn(macro, "=")));

            for (const char *at; (at = find_define(text, name));) {
                SCOPED char *old = text;

                text = text_format("%.*sOVERRIDDEN_%s", (int)(at - old), old, at);
            }
        }
        if (file->name[0] != '/' && !text_equal(text, file->text) &&
            !file_write(path, text, strlen(text)))
            return false;
    }
    return true;
}

static bool detect_dialect(recipe_t *recipe)
{
    if (!compile(recipe, recipe->sources->files[0].name, "-E -w", "mm.i"))
        return false;

    SCOPED char *path = path_join(recipe->stage, "mm.i");
    SCOPED char *text = file_read(path, MAX_TOOL_OUTPUT, NULL);

    dialect_detect(&recipe->dialect, text ? text : "");
    return true;
}

static bool keep(const recipe_t *recipe, const char *name, const char *text)
{
    SCOPED char *path = path_join(recipe->entry, name);

    return file_write(path, text, strlen(text));
}

static bool make_object(recipe_t *recipe)
{
    if (!compile(recipe, recipe->sources->files[0].name, "-c", "part0.o") ||
        !keep(recipe, "warnings", recipe->output))
        return false;

    strings_t join = toolchain_command(&recipe->toolchain, "-o mm.o part0.o");

    strings_add_all(&join, &recipe->toolchain.partial);
    if (!step(recipe, join))
        return false;

    strings_t hide = words("objcopy " HIDE_FLAGS " mm.o");

    strings_add_all(&hide, &recipe->dialect.renames);
    return step(recipe, hide) && step(recipe, words("nm -P mm.o")) &&
           keep(recipe, "symbols", recipe->output);
}

static bool link_worker(recipe_t *recipe)
{
    strings_t link = toolchain_command(&recipe->toolchain, "mm.o");

    strings_add(&link, recipe->toolchain.runtime);
    strings_addf(&link, "-o%s/worker", recipe->entry);
    strings_split(&link, WORKER_LINK_FLAGS, " ");
    return step(recipe, link);
}

static bool fill_entry(const char *entry, void *context)
{
    recipe_t *recipe = context;
    SCOPED char *scratch = path_join(entry, "scratch");

    recipe->entry = entry;

    bool made = (recipe->stage = sources_stage(recipe->sources, scratch)) &&
                override_defines(recipe) && detect_dialect(recipe) && make_object(recipe) &&
                link_worker(recipe);

    folder_remove(scratch);
    return made;
}

static strings_t flags_for(const toolchain_t *toolchain, const settings_t *settings,
                           const strings_t *macros)
{
    strings_t flags = words(COMPILE_FLAGS);

    strings_add_all(&flags, &toolchain->lenient);
    strings_addf(&flags, "-DLAB_ALIGNMENT=%" PRIu64, settings->align);
    strings_addf(&flags, "-DLAB_MAX_HEAP=%" PRIu64, settings->heap);
    for (size_t i = 0; i < macros->count; i++)
        strings_addf(&flags, "-D%s", macros->items[i]);
    return flags;
}

static fingerprint_t key_of(const recipe_t *recipe)
{
    digest_t digest = recipe->toolchain.identity;

    digest_add_text(&digest, __DATE__ __TIME__); /* another driver may have another recipe */
    digest_add_text(&digest, recipe->sources->folder);
    for (size_t i = 0; i < recipe->flags.count; i++)
        digest_add_text(&digest, recipe->flags.items[i]);
    sources_digest(recipe->sources, &digest);
    return digest_finish(digest);
}

static char *recall(const char *entry, const char *name)
{
    SCOPED char *path = path_join(entry, name);

    return file_read(path, MAX_TOOL_OUTPUT, NULL);
}

static bool cook(build_t *build, recipe_t *recipe)
{
    SCOPED char *entry = cache_entry(key_of(recipe), fill_entry, recipe);

    build->compiler = text_copy(recipe->toolchain.version);
    if (!entry) {
        build->messages = recipe->rejected ? text_copy(recipe->output) : NULL;
        return recipe->rejected;
    }

    SCOPED char *listing = recall(entry, "symbols");

    if (!listing || !(build->messages = recall(entry, "warnings")))
        return fail("%s. Remove %s and try again", fail_message(), entry);
    build->symbols = symbols_parse(listing);
    build->worker = path_join(entry, "worker");
    return true;
}

bool build_worker(build_t *build, const allocator_t *allocator, const settings_t *settings,
                  unsigned bits)
{
    recipe_t recipe = {.sources = &allocator->sources};
    bool built = macros_for(allocator, settings, &recipe.macros) &&
                 toolchain_open(&recipe.toolchain, settings, bits);

    *build = (build_t){.bits = bits, .foreign = allocator->foreign};
    if (built) {
        recipe.flags = flags_for(&recipe.toolchain, settings, &recipe.macros);
        built = cook(build, &recipe);
    }
    toolchain_free(&recipe.toolchain);
    strings_free(&recipe.flags);
    strings_free(&recipe.macros);
    dialect_free(&recipe.dialect);
    free(recipe.stage);
    free(recipe.output);
    return built;
}

void build_free(build_t *build)
{
    free(build->worker);
    free(build->messages);
    free(build->compiler);
    symbols_free(&build->symbols);
    *build = (build_t){0};
}

#include "compile/build.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/cache.h"
#include "compile/copy.h"
#include "compile/flags.h"
#include "compile/object.h"

enum { MAX_TOOL_OUTPUT = 16 << 20 };

/* Tried in order until one builds. They stand for the ways in which handouts' headers differ. */
static const struct {
    const char *flags;
    bool old_headers;
} ATTEMPTS[] = {
    {"", false}, {"-include stdbool.h", false}, {"-fno-gnu89-inline", false},
    {"", true},  {"-DMM_OWN_TEAM", true},
};

static size_t errors_in(const char *output)
{
    return text_occurrences(output, "error: ");
}

/* If none builds, the one with the fewest errors is the likeliest to be what the author meant. */
static bool try_attempts(recipe_t *recipe)
{
    SCOPED char *best = NULL;

    for (size_t i = 0; i < COUNT(ATTEMPTS); i++) {
        recipe->rejected = false;
        if ((!ATTEMPTS[i].old_headers || copy_2002_headers(recipe)) &&
            make_worker(recipe, ATTEMPTS[i].flags))
            return true;
        if (!recipe->rejected)
            return false;
        if (!best || errors_in(recipe->output) < errors_in(best)) {
            free(best);
            best = text_copy(recipe->output);
        }
        if (!errors_in(best) || strstr(best, "fatal error") || strstr(best, "internal compiler"))
            break; /* it ran out of time or memory, or lacks a file: no dialect mends that */
    }
    if (!tools_work(recipe)) {
        recipe->rejected = false;
        return false;
    }
    free(recipe->output);
    recipe->output = text_copy(best);
    recipe->rejected = true;
    return false;
}

/* The tools see the system, the copy of the sources and the worker's runtime, and no more. */
static bool try_confined(recipe_t *recipe)
{
    bool made = sandbox_open(&recipe->sandbox, ROLE_TOOL, recipe->toolchain.cc.items[0]);

    sandbox_grant(&recipe->sandbox, recipe->entry, true);
    sandbox_grant(&recipe->sandbox, recipe->toolchain.runtime, false);
    sandbox_grant(&recipe->sandbox, recipe->toolchain.headers, false);
    made = made && try_attempts(recipe);
    sandbox_close(&recipe->sandbox);
    return made;
}

static bool fill_entry(const char *entry, strings_t *headers, void *context)
{
    recipe_t *recipe = context;
    SCOPED char *scratch = path_join(entry, "scratch");

    recipe->entry = entry;
    recipe->headers = headers;

    bool made = copy_sources(recipe, scratch) &&
                (recipe->confined ? try_confined(recipe) : try_attempts(recipe));

    folder_remove(scratch);
    return made;
}

/* All that is known to go into a build before it is made. */
static digest_t ingredients_of(const recipe_t *recipe)
{
    digest_t digest = recipe->toolchain.identity;

    digest_add(&digest, &recipe->confined, sizeof recipe->confined);
    if (recipe->allocator->library)
        digest_add_file(&digest, recipe->allocator->library);
    for (size_t i = 0; i < recipe->flags.count; i++)
        digest_add_text(&digest, recipe->flags.items[i]);
    sources_digest(&recipe->allocator->sources, &digest);
    return digest;
}

static char *recall(const char *entry, const char *name)
{
    SCOPED char *path = path_join(entry, name);

    return file_read(path, MAX_TOOL_OUTPUT, NULL);
}

static bool cook(build_t *build, recipe_t *recipe)
{
    digest_t ingredients = ingredients_of(recipe), key = ingredients;

    digest_add_text(&key, recipe->allocator->sources.folder); /* the debugging data names it */

    SCOPED char *entry = cache_entry(digest_finish(key), fill_entry, recipe);

    if (entry)
        digest_add_text(&ingredients, cache_headers(entry).hex);
    else if (recipe->rejected)
        digest_add_text(&ingredients, recipe->output);
    build->fingerprint = digest_finish(ingredients);
    build->compiler = text_copy(recipe->toolchain.version);
    build->flags = strings_join(&recipe->flags, " ");
    if (!entry) {
        build->messages = recipe->rejected ? text_copy(recipe->output) : NULL;
        return recipe->rejected;
    }

    SCOPED char *names = recall(entry, "symbols"), *sizes = recall(entry, "sizes");

    if (!names || !sizes || !(build->messages = recall(entry, "warnings")) ||
        !(build->escape = recall(entry, "escape")))
        return fail("%s. Remove %s and try again", fail_message(), entry);
    build->symbols = symbols_parse(names, sizes);
    build->worker = path_join(entry, "worker");
    return true;
}

bool build_worker(build_t *build, const allocator_t *allocator, const machine_t *machine,
                  unsigned bits, flavour_t flavour)
{
    recipe_t recipe = {.allocator = allocator,
                       .metered = flavour == FLAVOUR_METERED,
                       .library = flavour == FLAVOUR_LIBRARY,
                       .confined = allocator->sources.fence && machine->confined};
    bool built = toolchain_open(&recipe.toolchain, machine, bits);

    *build = (build_t){.bits = bits,
                       .family = allocator->family,
                       .foreign = allocator->foreign,
                       .library = allocator->library,
                       .unsupported = recipe.toolchain.unsupported};
    if (built) {
        choose_flags(&recipe, machine, flavour);
        built = cook(build, &recipe);
    }
    toolchain_free(&recipe.toolchain);
    strings_free(&recipe.flags);
    strings_free(&recipe.redirects);
    dialect_free(&recipe.dialect);
    free(recipe.folder);
    free(recipe.output);
    free(recipe.escape);
    return built;
}

void build_free(build_t *build)
{
    free(build->worker);
    free(build->messages);
    free(build->compiler);
    free(build->flags);
    free(build->escape);
    symbols_free(&build->symbols);
    *build = (build_t){0};
}

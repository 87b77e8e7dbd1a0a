#include "compile/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/cache.h"
#include "compile/policies.h"
#include "compile/recipe.h"

enum { MAX_TOOL_OUTPUT = 16 << 20 };

/* As lenient as the compilers that the courses' files were written with. */
#define COMMON_FLAGS                                                                               \
    "-std=gnu11 -gdwarf-4 -fno-strict-aliasing -fgnu89-inline -fcommon -fno-pie "                  \
    "-fno-builtin-malloc -U_FORTIFY_SOURCE -DDRIVER -Wall -Wno-unused-function -iquote . "         \
    "-idirafter ."

static const struct {
    const char *flags;
    const char *prefix, *redirected; /* calls of these functions go to the prefixed ones */
} FLAVOURS[] = {
    [FLAVOUR_FAST] = {"-O2", "", ""},
    [FLAVOUR_METERED] = {"-O2 -fsanitize-coverage=trace-pc", "metered_",
                         "memcpy memmove mem_memcpy mempcpy memset mem_memset bcopy bzero memcmp "
                         "bcmp memchr memrchr strnlen strncpy strncat strlen atoi atol puts strchr "
                         "strrchr strcpy stpcpy strcat strstr strpbrk strcmp strcasecmp strspn "
                         "strcspn strncmp strncasecmp fputs fwrite vfprintf vsnprintf vsprintf "
                         "vprintf printf fprintf sprintf snprintf setbuf setvbuf clock getpid time "
                         "gettimeofday clock_gettime qsort mem_sbrk mem_sbrk_int"},
    [FLAVOUR_LIBRARY] = {"-O2 -fPIC -fvisibility=hidden", "", ""},
    [FLAVOUR_EXPLAINED] = {"-O2 -DMM_EXPLAINING", "", ""},
    [FLAVOUR_DEBUG] = {"-O0 -g3", "", ""},
    /* ThreadSanitizer's compiler pass calls a function before each store. We supply them. */
    [FLAVOUR_WATCHED] = {"-O1 -fsanitize=thread -fno-builtin -fno-optimize-sibling-calls",
                         "watched_",
                         "memset memcpy memmove bzero strcpy mem_memset mem_memcpy mem_write"},
};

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
        if ((!ATTEMPTS[i].old_headers || stage_2002_headers(recipe)) &&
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
    free(recipe->output);
    recipe->output = text_copy(best);
    return false;
}

/* The tools see the system, the copy of the sources and the worker's runtime, and no more. */
static bool try_confined(recipe_t *recipe)
{
    bool made = sandbox_open(&recipe->sandbox, ROLE_TOOL, recipe->toolchain.cc.items[0]);

    sandbox_grant(&recipe->sandbox, recipe->entry, true);
    sandbox_grant(&recipe->sandbox, recipe->toolchain.runtime, false);
    made = made && try_attempts(recipe);
    sandbox_close(&recipe->sandbox);
    return made;
}

static bool fill_entry(const char *entry, void *context)
{
    recipe_t *recipe = context;
    SCOPED char *scratch = path_join(entry, "scratch");

    recipe->entry = entry;

    bool made = stage_sources(recipe, scratch) &&
                (recipe->confined ? try_confined(recipe) : try_attempts(recipe));

    folder_remove(scratch);
    return made;
}

static void choose_flags(recipe_t *recipe, const settings_t *settings, flavour_t flavour)
{
    SCOPED_STRINGS strings_t functions = {0};

    strings_split(&recipe->flags, COMMON_FLAGS, " ");
    strings_split(&recipe->flags, FLAVOURS[flavour].flags, " ");
    strings_add_all(&recipe->flags, &recipe->toolchain.lenient);
    if (recipe->metered)
        strings_add_all(&recipe->flags, &recipe->toolchain.metered);
    strings_addf(&recipe->flags, "-DLAB_ALIGNMENT=%" PRIu64, settings->align);
    strings_addf(&recipe->flags, "-DLAB_MAX_HEAP=%" PRIu64, settings->heap);
    for (size_t i = 0; i < recipe->macros.count; i++)
        strings_addf(&recipe->flags, "-D%s", recipe->macros.items[i]);
    strings_split(&functions, FLAVOURS[flavour].redirected, " ");
    for (size_t i = 0; i < functions.count; i++)
        strings_addf(&recipe->redirects, "--redefine-sym=%s=%s%s", functions.items[i],
                     FLAVOURS[flavour].prefix, functions.items[i]);
}

static fingerprint_t key_of(const recipe_t *recipe)
{
    digest_t digest = recipe->toolchain.identity;
    struct stat driver = {0};

    stat("/proc/self/exe", &driver); /* another build of the driver may have another recipe */
    digest_add(&digest, &driver.st_mtim, sizeof driver.st_mtim);
    digest_add(&digest, &recipe->confined, sizeof recipe->confined);
    digest_add_text(&digest, recipe->allocator->sources.folder);
    for (size_t i = 0; i < recipe->flags.count; i++)
        digest_add_text(&digest, recipe->flags.items[i]);
    sources_digest(&recipe->allocator->sources, &digest);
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

bool build_worker(build_t *build, const allocator_t *allocator, const settings_t *settings,
                  unsigned bits, flavour_t flavour)
{
    recipe_t recipe = {.allocator = allocator,
                       .metered = flavour == FLAVOUR_METERED,
                       .library = flavour == FLAVOUR_LIBRARY,
                       .confined = allocator->sources.fence && settings_confine(settings)};
    bool built = macros_for(allocator, settings, &recipe.macros) &&
                 toolchain_open(&recipe.toolchain, settings, bits);

    *build = (build_t){.bits = bits,
                       .family = allocator->family,
                       .foreign = allocator->foreign,
                       .library = allocator->library};
    if (built) {
        choose_flags(&recipe, settings, flavour);
        built = cook(build, &recipe);
    }
    toolchain_free(&recipe.toolchain);
    strings_free(&recipe.flags);
    strings_free(&recipe.macros);
    strings_free(&recipe.redirects);
    dialect_free(&recipe.dialect);
    free(recipe.stage);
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

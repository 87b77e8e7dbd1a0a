/* From an allocator's sources to a worker, through the cache. */
#include "compile/compile_private.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "shared/shared.h"

/* ---- Flags ---- */

/*
 * As lenient as the compilers that the courses' files were written with. The math inlines of older
 * glibcs are assembly, which the work meter refuses.
 */
#define COMMON_FLAGS                                                                               \
    "-std=gnu11 -gdwarf-4 -fno-strict-aliasing -fgnu89-inline -fcommon -fno-pie "                  \
    "-fno-builtin-malloc -U_FORTIFY_SOURCE -D__NO_MATH_INLINES -DDRIVER -Wall "                    \
    "-Wno-unused-function -iquote . -idirafter ."

/* The mem_ versions of these let their ranges overlap. */
#define COPIES "memcpy mempcpy"

/* There is one thread, and the audit carries only ordinary globals from process to process. */
#define ONE_THREAD "-D__thread= -D_Thread_local="

/* ThreadSanitizer's compiler pass calls a function before each access. We supply them. */
#define WATCHING "-fsanitize=thread -fno-builtin -fno-optimize-sibling-calls -Wno-tsan "
#define MEMORY_CALLS                                                                               \
    "mem_sbrk mem_sbrk_int mem_map mem_remap simulated_sbrk simulated_mmap simulated_mmap64 "      \
    "simulated_mremap"
#define WATCHED_CALLS                                                                              \
    COPIES " memset memmove bzero strcpy mem_memset mem_memcpy mem_write mem_read " MEMORY_CALLS

/* See src/worker/locks.c. */
#define THREADS_CALLS                                                                              \
    " mem_heap_hi mem_heapsize pthread_once sched_yield usleep sysconf pthread_mutex_init "        \
    "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_spin_lock "             \
    "pthread_spin_trylock pthread_spin_unlock pthread_rwlock_rdlock pthread_rwlock_tryrdlock "     \
    "pthread_rwlock_wrlock pthread_rwlock_trywrlock pthread_rwlock_unlock"

/* So that all code finds a thread's variables by first loading their base: see threaded.c. */
#if defined(__x86_64__) || defined(__i386__)
#define LOADED_BASE " -mno-tls-direct-seg-refs"
#else
#define LOADED_BASE ""
#endif

/* How each flavour is compiled, and where its library calls are sent. */
static const struct {
    const char *flags;
    const char *prefix, *redirected; /* calls of these functions go to the prefixed ones */
} FLAVOURS[] = {
    [FLAVOUR_FAST] = {"-O2 " ONE_THREAD, "mem_", COPIES},
    /* A toll must return to the allocator's own code: see tolls.c. */
    [FLAVOUR_METERED] = {"-O2 -fno-optimize-sibling-calls " ONE_THREAD, "", ""},
    [FLAVOUR_LIBRARY] = {"-O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -DTHREAD_SAFE",
                         SHIM_PREFIX,
                         COPIES " " MEMORY_CALLS " mem_unmap simulated_brk simulated_munmap"},
    [FLAVOUR_EXPLAINED] = {"-O2 -DMM_EXPLAINING", "mem_", COPIES},
    [FLAVOUR_DEBUG] = {"-O0 -g3", "mem_", COPIES},
    [FLAVOUR_WATCHED] = {"-O1 " WATCHING "-fno-inline -DLAB_WATCHED " ONE_THREAD, "watched_",
                         WATCHED_CALLS},
    [FLAVOUR_THREADED] = {"-O2 " WATCHING "-DTHREAD_SAFE" LOADED_BASE, "watched_",
                          WATCHED_CALLS THREADS_CALLS},
};

/* Fills in `flags` and `redirects`. */
static void choose_flags(recipe_t *recipe, const machine_t *machine)
{
    flavour_t flavour = recipe->flavour;
    strings_t functions = {0};

    strings_split(&recipe->flags, COMMON_FLAGS, " ");
    strings_split(&recipe->flags, FLAVOURS[flavour].flags, " ");
    strings_add_all(&recipe->flags, &recipe->toolchain.lenient);
    if (machine->audited)
        strings_add_all(&recipe->flags, &recipe->toolchain.hasty);
    if (flavour == FLAVOUR_WATCHED || flavour == FLAVOUR_THREADED)
        strings_add_all(&recipe->flags, &recipe->toolchain.watching);
    if (flavour == FLAVOUR_METERED)
        strings_split(&recipe->flags, PROCESSOR.flags, " ");
    if (machine->sanitize)
        strings_add(&recipe->flags, "-fno-builtin-memcpy"); /* only a call is checked for overlap */
    strings_addf(&recipe->flags, "-DLAB_ALIGNMENT=%" PRIu64, machine_alignment(machine));
    strings_addf(&recipe->flags, "-DLAB_MAX_HEAP=%" PRIu64, machine->heap);
    for (size_t i = 0; i < recipe->allocator->predefined.count; i++)
        strings_addf(&recipe->flags, "-D%s", recipe->allocator->predefined.items[i]);
    for (size_t i = 0; i < recipe->allocator->macros.count; i++)
        strings_addf(&recipe->flags, "-D%s", recipe->allocator->macros.items[i]);
    if (machine->heap > MEM_SPARSE_LIMIT && text_equal(FLAVOURS[flavour].prefix, "mem_"))
        strings_split(&recipe->redirects,
                      "--redefine-sym=memmove=mem_memmove --redefine-sym=memset=mem_memset", " ");
    strings_split(&functions, FLAVOURS[flavour].redirected, " ");
    for (size_t i = 0; i < functions.count; i++)
        strings_addf(&recipe->redirects, "--redefine-sym=%s=%s%s", functions.items[i],
                     FLAVOURS[flavour].prefix, functions.items[i]);
}

/* ---- The copy of the sources ---- */

/* A plain `#define CHUNK 4096` would win over -D, so in the copy it defines another name. */
static char *without_overridden(const char *original, const strings_t *macros)
{
    char *text = text_copy(original);

    for (size_t i = 0; i < macros->count; i++) {
        char *name = text_part(macros->items[i], strcspn(macros->items[i], "="));

        for (const char *at = find_define(text, name); at; at = find_define(text, name))
            text = text_format("%.*sOVERRIDDEN_%s", (int)(at - text), text, at);
    }
    return text;
}

static bool copy_file(const recipe_t *recipe, const source_t *file)
{
    char *path = path_join(recipe->folder, file->name), *folder = path_folder(path);
    char *text = without_overridden(file->text, &recipe->allocator->macros);

    if (file->name[0] == '/')
        return true; /* the compiler will read the original */
    if (!folder_make(folder))
        return false;
    if (text_equal(text, file->text))
        return file_write(path, file->text, file->size); /* with any NUL bytes that it has */
    return file_write_text(path, text);
}

/* Writes the version of a file that goes with the attempt's headers. */
static bool copy_version(const recipe_t *recipe, const source_t *file)
{
    char *path = text_format("%s/src/compile/supplied/2002/%s", path_home(), path_name(file->name));
    source_t version = *file;

    if (recipe->headers_used == HEADERS_OF_COURSE && file->courses_text) {
        version.text = file->courses_text;
        version.size = strlen(version.text);
    } else if (recipe->headers_used == HEADERS_OF_2002 && !file->own && path_is_file(path)) {
        version.text = file_read(path, BUFSIZ, &version.size);
        if (!version.text)
            return false;
    }
    return copy_file(recipe, &version);
}

static bool copy_sources(const recipe_t *recipe)
{
    const sources_t *sources = &recipe->allocator->sources;

    for (size_t i = 0; i < sources->count; i++)
        if (!copy_version(recipe, &sources->files[i]))
            return false;
    return true;
}

/* ---- Attempts ---- */

/*
 * Tried in order until one builds. They stand for the ways in which handouts' headers differ.
 * None may use -include, since -H does not list what that reads.
 */
typedef struct {
    const char *flags;
    headers_t headers;

    /* A regular expression that the first attempt's output matches, if this one can mend it. */
    const char *clue; /* NULL if it could mend anything */
} attempt_t;

/* Its keyword thread_local leads to the older one, which ONE_THREAD may take out. */
#define C23 "-std=gnu2x -Dthread_local=_Thread_local"

/* A clash with a name of ours makes the compiler say where that was declared. */
#define OUR_HEADERS "mm\\.h|memlib\\.h"

static const attempt_t ATTEMPTS[] = {
    {"", HEADERS_OF_LAB, NULL},
    {"", HEADERS_OF_COURSE, NULL},
    {"-fno-gnu89-inline", HEADERS_OF_COURSE, NULL},
    {"-Dbool=_Bool -Dtrue=1 -Dfalse=0", HEADERS_OF_LAB, "bool|true|false"},
    {"-fno-gnu89-inline", HEADERS_OF_LAB, "inlin|definition|undefined|already defined"},
    {"", HEADERS_OF_2002, OUR_HEADERS},
    {"-DMM_OWN_TEAM", HEADERS_OF_2002, OUR_HEADERS},
    {C23, HEADERS_OF_LAB, NULL},
    {C23, HEADERS_OF_COURSE, NULL},
};

static bool is_worth_trying(const attempt_t *attempt, const recipe_t *recipe,
                            const char *first_output)
{
    if (text_equal(attempt->flags, C23) && !recipe->toolchain.has_c23)
        return false;
    if (attempt->headers == HEADERS_OF_COURSE)
        return sources_have_course(&recipe->allocator->sources);
    if (!attempt->clue || recipe->screened) /* then no line is quoted, and a clue may be in one */
        return true;
    assert(first_output);
    return tells_of(first_output, attempt->clue);
}

static size_t errors_in(const char *output)
{
    return text_occurrences(output, "error: ");
}

/* It ran out of time or memory, or lacks a file: no dialect mends that. */
static bool is_hopeless(const char *output)
{
    return !errors_in(output) || strstr(output, "fatal error") ||
           strstr(output, "internal compiler");
}

/* Whether it has an error of grammar or an unknown name, which sizes of types have no part in. */
static bool has_slip(const char *output)
{
    return is_error_in_own_text(output) &&
           tells_of(output, ": error: (expected |unknown type name|[^\n]*undeclared)");
}

/* If none builds, the one with the fewest errors is the likeliest to be what the author meant. */
static bool try_attempts(recipe_t *recipe)
{
    const char *first = NULL, *best = NULL;

    recipe->always_slipped = true;
    for (size_t i = 0; i < COUNT(ATTEMPTS); i++) {
        if (!is_worth_trying(&ATTEMPTS[i], recipe, first))
            continue;
        recipe->rejected = false;
        recipe->headers_used = ATTEMPTS[i].headers;
        if (!copy_sources(recipe))
            return false;
        if (make_worker(recipe, ATTEMPTS[i].flags))
            return true;
        if (!recipe->rejected)
            return false;
        if (!has_slip(recipe->output))
            recipe->always_slipped = false;
        if (!first)
            first = best = recipe->output;
        if (errors_in(recipe->output) < errors_in(best))
            best = recipe->output;
        if (is_hopeless(best))
            break;
    }

    /* The watched build only adds evidence, and clang cannot make it at 32 bits. */
    if (is_error_in_own_text(best) || recipe->flavour == FLAVOUR_WATCHED || tools_work(recipe))
        return recipe_reject(recipe, best);
    recipe->rejected = false;
    return false;
}

/* ---- The build ---- */

enum { MAX_TOOL_OUTPUT = 16 << 20 };

/* The tools see the system, the copy of the sources and the worker's runtime, and no more. */
static bool try_confined(recipe_t *recipe)
{
    toolchain_t *toolchain = &recipe->toolchain;
    strings_t libraries = {0}; /* which the tools themselves may load */

    if (!runtime_open(toolchain) || !libraries_read(toolchain->runtime, &libraries))
        return false;
    recipe->supplied = toolchain->runtime; /* the lab may be on a drive that Landlock cannot open */

    bool made = sandbox_open(&recipe->sandbox, ROLE_TOOL);

    if (made) {
        for (size_t i = 0; i < toolchain->programs.count; i++)
            sandbox_grant_program(&recipe->sandbox, toolchain->programs.items[i]);
        sandbox_grant_libraries(&recipe->sandbox, &libraries);
        sandbox_grant(&recipe->sandbox, recipe->entry, true);
        sandbox_grant(&recipe->sandbox, toolchain->runtime, false);
        made = try_attempts(recipe);
    }
    sandbox_close(&recipe->sandbox);
    return made;
}

static bool fill_entry(const char *entry, strings_t *headers, void *context)
{
    recipe_t *recipe = context;
    char *scratch = path_join(entry, "scratch");

    recipe->entry = entry;
    recipe->headers = headers;
    recipe->folder = path_join(scratch, SOURCES_DEPTH);
    recipe->supplied = path_join(path_home(), SUPPLIED_INCLUDES);

    bool made = recipe->confined ? try_confined(recipe) : try_attempts(recipe);

    folder_remove(scratch);
    return made;
}

/* All that is known to go into a build before it is made. */
static digest_t ingredients_of(const recipe_t *recipe)
{
    digest_t digest = recipe->toolchain.identity;

    digest_add(&digest, &recipe->calls_checker, sizeof recipe->calls_checker);
    digest_add(&digest, &recipe->confined, sizeof recipe->confined);
    digest_add(&digest, &recipe->screened, sizeof recipe->screened);
    if (recipe->allocator->library)
        digest_add_file(&digest, recipe->allocator->library);
    for (size_t i = 0; i < recipe->flags.count; i++)
        digest_add_text(&digest, recipe->flags.items[i]);
    sources_digest(&recipe->allocator->sources, &digest);
    return digest;
}

static bool read_from(const char *entry, const char *name, char **text)
{
    char *path = path_join(entry, name);

    *text = file_read(path, MAX_TOOL_OUTPUT, NULL);
    if (!*text)
        return fail("%s. Remove %s and try again", fail_message(), entry);
    return true;
}

/* Reads what make_worker left in the cache entry. */
static bool load_entry(build_t *build, const char *entry)
{
    char *names = NULL, *sizes = NULL, *entries = NULL, *array = NULL;

    if (!read_from(entry, "symbols", &names) || !read_from(entry, "sizes", &sizes))
        return false;
    if (!read_from(entry, "warnings", &build->messages))
        return false;
    if (!read_from(entry, "escape", &build->escape) ||
        !read_from(entry, "checker", &build->checker_remark) ||
        !read_from(entry, "doubt", &build->doubt))
        return false;
    if (!read_from(entry, "names", &entries) || !read_from(entry, "array", &array))
        return false;
    strings_split(&build->names, entries, " ");
    if (!libraries_read(entry, &build->libraries))
        return false;
    build->symbols = symbols_parse(names, sizes);
    build->memory = build->foreign ? 0 : memory_used(&build->symbols);
    if (*array) {
        build->array = strsep(&array, " ");
        build->array_bytes = strtoull(array, NULL, 10);
        build->memory = MEMORY_REGION;
    }
    build->has_init = build->family == FAMILY_COLLECTORS ||
                      (memory_has_init(&build->symbols) && !build->allocator->adapter);
    build->worker = path_join(entry, "worker");
    return true;
}

static bool find_or_make(build_t *build, recipe_t *recipe)
{
    digest_t ingredients = ingredients_of(recipe), key = ingredients;
    fingerprint_t headers;

    digest_add_text(&key, recipe->allocator->sources.folder); /* the debugging data names it */

    char *entry = cache_entry(digest_finish(key), fill_entry, recipe, &headers);

    build->unsupported = recipe->toolchain.unsupported;
    if (recipe->toolchain.is_broken)
        return false;
    build->compiler = recipe->toolchain.version;
    build->flags = strings_join(&recipe->flags, " ");
    if (!entry && !recipe->rejected)
        return false;
    digest_add_text(&ingredients, entry ? headers.hex : recipe->output);
    build->fingerprint = digest_finish(ingredients);
    if (entry && !load_entry(build, entry))
        return false;
    if (recipe->flavour == FLAVOUR_THREADED)
        drop_hooks(&build->symbols);
    if (entry)
        return true;
    build->messages = recipe->output;

    /* Not from 32 bits, which lack some names, such as __int128. */
    build->fails_at_any_size = build->bits == 64 && recipe->always_slipped &&
                               !sources_may_ask_word_size(&recipe->allocator->sources);
    return true;
}

static bool build_with(build_t *build, const allocator_t *allocator, const machine_t *machine,
                       unsigned bits, flavour_t flavour)
{
    recipe_t recipe = {.allocator = allocator,
                       .flavour = flavour,
                       .calls_checker = machine->deep,
                       .confined = allocator->sources.fence && machine->confined};
    machine_t target = *machine;

    *build = (build_t){.bits = bits,
                       .allocator = allocator,
                       .family = allocator->family,
                       .foreign = allocator->foreign,
                       .library = allocator->library};
    if (flavour == FLAVOUR_METERED && !PROCESSOR.decode)
        return fail("--meter work runs only on x86 and aarch64");
    recipe.screened = recipe.confined && !landlock_is_available();
    if (flavour == FLAVOUR_WATCHED)
        target.sanitize = false; /* a compiler cannot instrument for both */
    if (!toolchain_open(&recipe.toolchain, &target, bits))
        return false;
    choose_flags(&recipe, &target);
    if (!find_or_make(build, &recipe))
        return false;
    build->without_realloc =
        machine->without_realloc ||
        (!machine->is_for_grade && !symbols_export(&build->symbols, "mm_realloc"));
    return true;
}

/* Whether gcc objected to the C itself, and another compiler may be tried. */
static bool may_need_clang(const build_t *build, const machine_t *machine)
{
    if (build->worker || machine->only_this_cc || text_starts(build->compiler, "clang"))
        return false;
    if (is_hopeless(build->messages) || strstr(build->messages, "ld returned"))
        return false;
    return path_of_program("clang") != NULL;
}

bool build_worker(build_t *build, const allocator_t *allocator, const machine_t *machine,
                  unsigned bits, flavour_t flavour)
{
    machine_t with_clang = *machine;
    build_t second;

    assert(allocator->sources.count > 0);
    if (!build_with(build, allocator, machine, bits, flavour))
        return false;
    if (!may_need_clang(build, machine))
        return true;
    with_clang.cc = "clang";
    if (!build_with(&second, allocator, &with_clang, bits, flavour)) {
        build->fails_at_any_size = false;
        return !second.compiler; /* a clang that does not work at all is as good as none */
    }
    if (second.worker) {
        *build = second;
        build->needed_clang = true;
    } else if (!second.fails_at_any_size) {
        build->fails_at_any_size = false;
    }
    return true;
}

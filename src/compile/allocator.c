/* What --mm names, and the macros that it is compiled with. */
#include "compile/compile_private.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* ---- Opening one ---- */

static const char *const FOLDERS[] = {
    [FAMILY_ALLOCATORS] = "allocators", [FAMILY_COLLECTORS] = "collectors"};

static char *built_in_path(family_t family, const char *name)
{
    char *file = text_format("%s/%s/%s.c", path_home(), FOLDERS[family], name);
    char *nested = text_format("%s/%s/%s/mm.c", path_home(), FOLDERS[family], name);

    if (strpbrk(name, "/."))
        return NULL;
    if (path_is_file(file))
        return file;
    if (path_is_file(nested))
        return nested;
    return NULL;
}

bool is_handout(void)
{
    char *folder = path_join(path_home(), FOLDERS[FAMILY_ALLOCATORS]);

    return !path_is_folder(folder);
}

strings_t allocator_built_ins(family_t family)
{
    char *folder = path_join(path_home(), FOLDERS[family]);
    strings_t entries = {0};
    strings_t names = {0};

    folder_list(folder, &entries); /* a handout has none */
    for (size_t i = 0; i < entries.count; i++) {
        char *name = entries.items[i];

        if (text_ends(name, ".c"))
            name[strlen(name) - 2] = '\0';
        if (built_in_path(family, name))
            strings_add_once(&names, name);
    }
    return names;
}

/* Adds the paths of the C files in a folder that are allocators. */
static void list_allocators(const char *folder, strings_t *paths)
{
    enum { MAX_SOURCE_BYTES = 4 << 20 };
    strings_t names = {0};

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_equal(folder, ".") ? names.items[i] : path_join(folder, names.items[i]);
        bool is_c = text_ends(path, ".c") && names.items[i][0] != '.' && path_is_file(path);
        size_t size;
        char *text = is_c ? file_read(path, MAX_SOURCE_BYTES, &size) : NULL;

        if (text)
            convert_utf16(&text, &size);
        if (text && source_is_allocator(text) && !is_adapter(text))
            strings_add(paths, path);
    }
}

/*
 * The file that a name stands for. NULL, after fail(), if there is none. With `may_search`, a
 * folder's only allocator stands in for its mm.c.
 */
static char *locate(family_t family, const char *name, bool may_search)
{
    char *path = built_in_path(family, name);
    const char *usual = family == FAMILY_COLLECTORS ? "gc.c" : "mm.c";

    if (path)
        return path;
    if (family == FAMILY_ALLOCATORS && text_equal(name, "libc"))
        return path_join(path_home(), "src/compile/supplied/libc.c");
    path = path_is_folder(name) ? path_join(name, usual) : text_copy(name);
    if (access(path, F_OK) == 0)
        return path;

    char *folder = path_folder(path), *in_src = text_format("%s/src/%s", folder, usual);

    if (text_equal(path_name(path), usual) && path_is_file(in_src))
        return in_src;

    strings_t found = {0};

    if (may_search && (path_is_folder(name) || text_equal(name, usual))) {
        list_allocators(folder, &found);
        list_allocators(path_join(folder, "src"), &found);
    }
    if (found.count == 1)
        return found.items[0];
    if (found.count > 1) {
        fail("there is no %s, and the allocator could be any of %s; name one with --mm", path,
             strings_join(&found, ", "));
        return NULL;
    }

    strings_t names = allocator_built_ins(family);
    char *list = strings_join(&names, ", ");

    errno = ENOENT;
    fail_errno("cannot read %s", path);
    if (list)
        fail("%s. --%.2s takes a C file, a folder that holds %s, or one of: %s", fail_message(),
             usual, usual, list);
    return NULL;
}

/* Adds the names of a folder's C files, unless they are too many to be one allocator's. */
static void list_c_files(const sources_t *sources, const char *folder, size_t most,
                         strings_t *names)
{
    char *path = path_join(sources->folder, folder);
    strings_t entries = {0};
    strings_t found = {0};

    folder_list(path, &entries);
    for (size_t i = 0; i < entries.count; i++)
        if (text_ends(entries.items[i], ".c") && entries.items[i][0] != '.')
            strings_add(&found, entries.items[i]);
    if (found.count <= most)
        strings_add_all(names, &found);
}

/* The C files beside it and at its side, and those named after its headers, if they can be read. */
static void add_helpers(sources_t *sources)
{
    enum { MOST_BESIDE = 40, MOST_IN_A_LIBRARY = 150 };
    strings_t folders = sources_side_folders(sources);
    strings_t names = {0};

    list_c_files(sources, ".", MOST_BESIDE, &names);
    for (size_t i = 0; i < folders.count; i++)
        list_c_files(sources, folders.items[i], MOST_IN_A_LIBRARY, &names);
    for (const source_t *file = sources->files; file < sources->files + sources->count; file++)
        if (file->own && text_ends(file->name, ".h"))
            strings_addf(&names, "%.*sc", (int)strlen(file->name) - 1, file->name);
    for (size_t i = 0; i < names.count; i++)
        if (!text_equal(names.items[i], "mdriver.c") && !text_equal(names.items[i], "memlib.c"))
            sources_add(sources, names.items[i]);
    sources_add_memlib(sources);
}

/* With `alone`, no other C file in its folder can be a helper. */
static bool open_file(allocator_t *allocator, const char *name, const char *path, bool alone)
{
    char *folder = path_folder(path);

    allocator->sources.folder = path_real(folder);
    if (!allocator->sources.folder)
        return fail_errno("cannot read %s", folder);
    allocator->name = text_copy(name);
    if (!sources_add(&allocator->sources, path_name(path)))
        return false;
    allocator->core_files = allocator->sources.count;
    if (!alone)
        add_helpers(&allocator->sources);
    return true;
}

static bool is_binary(const char *path)
{
    if (!path_is_file(path))
        return false;

    FILE *file = fopen(path, "re");
    char start[4];

    if (!file)
        return false;

    size_t length = fread(start, 1, sizeof start, file);

    fclose(file);
    return length == sizeof start && memcmp(start, "\177ELF", sizeof start) == 0;
}

/* It is timed as libc is, in a worker that has it preloaded. */
static bool open_library(allocator_t *allocator, const char *name)
{
    char *real = must_have(path_real(name));
    launch_t launch = {.argv = (char *[]){"nm", "-D", "-P", "--defined-only", real, NULL}};
    outcome_t outcome;

    if (!process_run(&launch, &outcome))
        return fail("%s. The lab needs a C compiler and binutils", fail_message());

    char *symbols = text_format("\n%s", outcome.output);

    if (!strstr(symbols, "\nmalloc ") && !strstr(symbols, "\nmalloc@"))
        return fail("%s is neither C nor a shared library that defines malloc", name);
    if (!allocator_open(allocator, "libc"))
        return false;
    allocator->name = text_copy(name);
    allocator->library = real;
    return true;
}

bool allocator_open(allocator_t *allocator, const char *name)
{
    char *path = locate(FAMILY_ALLOCATORS, name, true);
    bool built_in = built_in_path(FAMILY_ALLOCATORS, name) != NULL;

    *allocator = (allocator_t){.is_built_in = built_in, .foreign = text_equal(name, "libc")};
    if (!path || !guard_input(path))
        return false;
    if (is_binary(path))
        return open_library(allocator, name);
    if (built_in || allocator->foreign)
        return open_file(allocator, name, path, true);
    return open_file(allocator, text_equal(path_name(path), "mm.c") ? name : path, path, false);
}

bool collector_open(allocator_t *collector, const char *name)
{
    char *path = locate(FAMILY_COLLECTORS, name, false);
    bool built_in = built_in_path(FAMILY_COLLECTORS, name) != NULL;

    *collector = (allocator_t){.family = FAMILY_COLLECTORS};
    if (!path)
        return false;
    return open_file(collector, name, path, built_in);
}

family_t family_of(const machine_t *machine)
{
    return machine->lab == LAB_GC ? FAMILY_COLLECTORS : FAMILY_ALLOCATORS;
}

bool allocator_open_for(allocator_t *allocator, const char *name, const machine_t *machine)
{
    if (machine->lab == LAB_GC)
        return collector_open(allocator, name);
    if (!allocator_open(allocator, name))
        return false;
    if (!machine->audited || allocator->is_built_in || allocator->foreign)
        return true;

    char *path = locate(FAMILY_ALLOCATORS, name, machine->adapter != NULL), *here = path_real(".");
    bool is_here = here && path_is_within(allocator->sources.folder, here);
    char *fence = text_copy(is_here ? here : allocator->sources.folder);

    *allocator = (allocator_t){.sources = {.fence = fence, .may_use_parts = true}};
    return path && open_file(allocator, name, path, false);
}

bool allocator_open_submission(allocator_t *allocator, const char *path, const char *fence)
{
    *allocator = (allocator_t){.sources.fence = path_real(fence)};
    if (!allocator->sources.fence)
        return fail_errno("cannot read %s", fence);
    return open_file(allocator, path_name(path), path, false);
}

/* ---- Policies ---- */

/* "in-place" becomes IN_PLACE. */
static char *shouted(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return text;
}

const char *find_define(const char *text, const char *name)
{
    char *code = source_code(text);

    for (const char *at = strchr(code, '#'); at; at = strchr(at, '#')) {
        at += 1 + strspn(at + 1, " \t");
        if (!text_starts(at, "define ") && !text_starts(at, "define\t"))
            continue;
        at += strlen("define");
        at += strspn(at, " \t");
        if (text_starts(at, name) && strchr(" \t\r\n", at[strlen(name)]))
            return text + (at - code);
    }
    return NULL;
}

/* What follows the name in the first definition of the policy's macro, or NULL. */
static const char *definition_of(const allocator_t *allocator, const setting_t *policy)
{
    char *macro = shouted(text_format("policy-%s", policy->name));

    for (size_t i = 0; i < allocator->core_files; i++) {
        const char *name = find_define(allocator->sources.files[i].text, macro);

        if (name)
            return name + strlen(macro) + strspn(name + strlen(macro), " \t");
    }
    return NULL;
}

/* Fails with the allocator's reason if it refuses the choice, such as "fit" or "order size". */
static bool check_not_refused(const allocator_t *allocator, const char *choice)
{
    char *macro = shouted(text_format("no-policy-%s", choice));
    char *space = strchr(macro, ' ');

    if (space)
        *space = '_';

    char *code = source_code(allocator->sources.files[0].text);
    const char *name = find_define(code, macro);

    if (!name)
        return true;

    const char *reason = name + strlen(macro);

    reason += strspn(reason, " \t\"");
    return fail("%s takes no --%s: %.*s", allocator->name, choice, (int)strcspn(reason, "\"\r\n"),
                reason);
}

bool policy_applies(const allocator_t *allocator, const setting_t *policy, const char *value)
{
    if (!check_not_refused(allocator, policy->name))
        return false;
    if (value && !check_not_refused(allocator, text_format("%s %s", policy->name, value)))
        return false;
    if (definition_of(allocator, policy))
        return true;

    char *macro = shouted(text_format("policy-%s", policy->name));

    return fail("%s takes no --%s: its policy is fixed, with no %s macro to set", allocator->name,
                policy->name, macro);
}

char *policy_default(const allocator_t *allocator, const setting_t *policy)
{
    char *prefix = shouted(text_format("%s-", policy->name));
    const char *value = definition_of(allocator, policy);

    assert(value);
    if (text_starts(value, prefix))
        value += strlen(prefix);

    char *word = text_part(value, strcspn(value, " \t\r\n"));

    for (char *at = word; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return word;
}

bool allocator_tune(allocator_t *allocator, const settings_t *settings)
{
    strings_t *macros = &allocator->macros;

    for (const setting_t *policy = SETTINGS; policy < SETTINGS + SETTING_COUNT; policy++) {
        char *value = policy->type == TYPE_POLICY ? setting_show(policy, settings) : NULL;
        uint64_t bytes;

        if (!value)
            continue;
        if (!policy_applies(allocator, policy, value))
            return false;
        if (text_to_size(value, &bytes))
            strings_addf(macros, "policy-%s=%lu", policy->name, (unsigned long)bytes);
        else
            strings_addf(macros, "policy-%s=%s-%s", policy->name, policy->name, value);
        shouted(macros->items[macros->count - 1]);
    }
    strings_add_all(macros, &settings->tuning.defines);
    strings_add_all(&allocator->predefined, &settings->tuning.predefines);
    if (!settings->machine.adapter || allocator->is_built_in || allocator->foreign)
        return true;
    return adapter_attach(allocator, settings->machine.adapter);
}

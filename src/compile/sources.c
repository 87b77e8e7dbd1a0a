/* A snapshot of the files that an allocator is made from. */
#include "compile/compile_private.h"

#include <string.h>

/* ---- Another course's memlib ---- */

/*
 * The usual functions are blanked out. A helper may also read the variables behind them, so the
 * ones that mem_heap_lo and mem_heap_hi return become calls of our functions.
 */

static const char *const FUNCTIONS[] = {
    "mem_init",    "mem_deinit",   "mem_sbrk",     "mem_reset_brk", "mem_heap_lo",
    "mem_heap_hi", "mem_heapsize", "mem_pagesize", "mem_memcpy",    "mem_memset",
    "mem_read",    "mem_write",    "mm_sbrk",      "mm_heap_lo",    "mm_heap_hi",
    "mm_heapsize", "mm_pagesize",  "mm_memcpy",    "mm_memset"};

bool is_labs_own(const char *text)
{
    return strstr(text, "MEMLIB_CONTROL") || strstr(text, "LAB_ALIGNMENT");
}

/* The variable in a body such as `{ return (void *)(mem_brk - 1); }`, or NULL. */
static char *variable_returned(const char *body, size_t length)
{
    char *text = text_part(body, length);
    strings_t tokens = tokens_of(text);

    for (size_t i = 0; i < tokens.count; i++)
        if (text_matches(tokens.items[i], "[[:alpha:]_]*") &&
            !text_matches(tokens.items[i], "return void char unsigned"))
            return tokens.items[i];
    return NULL;
}

static void blank(char *text, function_span_t span)
{
    for (size_t i = span.start; i < span.end; i++)
        if (text[i] != '\n' && text[i] != '\r')
            text[i] = ' ';
}

/* Within functions, puts `value` in place of the variable that `function` returned in `whole`. */
static void replace_variable(char **code, const char *whole, const char *function,
                             const char *value)
{
    function_span_t span;

    if (!source_find_function(whole, function, &span))
        return;

    char *variable = variable_returned(whole + span.body, span.end - span.body);

    if (variable)
        *code = source_replace_in_bodies(*code, variable, value);
}

/* A copy of a memlib.c, without its comments and the functions that ours has. */
static char *memlib_helpers(const char *text)
{
    char *whole = source_code(text);
    char *code = text_copy(whole);

    for (size_t i = 0; i < COUNT(FUNCTIONS); i++) {
        function_span_t span;

        while (source_find_function(code, FUNCTIONS[i], &span))
            blank(code, span);
    }
    replace_variable(&code, whole, "mem_heap_lo", "((char *)mem_heap_lo())");
    replace_variable(&code, whole, "mem_heap_hi", "((char *)mem_heap_hi() + 1)");
    return code;
}

/* ---- Files and their includes ---- */

enum { MAX_FILES = 500, MAX_FILE_BYTES = 4 << 20, MAX_TOTAL_BYTES = 32 << 20 };

#define TOO_HIGH "../../../../.."

/* The name without "." and "x/..", going by its text alone. */
static char *tidy(const char *name)
{
    strings_t parts = {0};
    strings_t kept = {0};

    strings_split(&parts, name, "/");
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equal(parts.items[i], "..") && kept.count &&
            !text_equal(kept.items[kept.count - 1], ".."))
            kept.count--;
        else if (!text_equal(parts.items[i], "."))
            strings_add(&kept, parts.items[i]);
    }

    char *joined = strings_join(&kept, "/");

    return text_format("%s%s", name[0] == '/' ? "/" : "", joined ? joined : ".");
}

/* An include is looked for beside the file that has it, and then in the allocator's folder. */
static strings_t names_for(const char *from, const char *included)
{
    char *folder = path_folder(from), *beside = path_join(folder, included);
    char *first = tidy(beside), *second = tidy(included);
    strings_t names = {0};

    strings_add(&names, first);
    strings_add(&names, second);
    return names;
}

static const source_t *find(const sources_t *sources, const char *name)
{
    for (size_t i = 0; i < sources->count; i++)
        if (text_equal(sources->files[i].name, name))
            return &sources->files[i];
    return NULL;
}

const source_t *sources_resolve(const sources_t *sources, const source_t *from, const char *name)
{
    strings_t names = names_for(from->name, name);
    const source_t *found = find(sources, names.items[0]);

    return found ? found : find(sources, names.items[1]);
}

static char *usable_path(const sources_t *sources, const char *folder, const char *name)
{
    char *inner = path_join(sources->folder, folder), *path = path_join(inner, name);
    char *real = path_real(path);

    if (!real || !path_is_file(real) || (sources->fence && !path_is_within(real, sources->fence)))
        return NULL;
    return path;
}

strings_t sources_side_folders(const sources_t *sources)
{
    static const char *const names[] = {"include", "includes", "inc", "utils", "libft"};
    bool in_src = text_matches(path_name(sources->folder), "src srcs");
    strings_t folders = {0};

    for (size_t i = 0; i < COUNT(names); i++)
        strings_addf(&folders, "%s%s", in_src ? "../" : "", names[i]);
    return folders;
}

/* The path of the file of that name, in the allocator's folder or one at its side; or NULL. */
static char *own_path(const sources_t *sources, const char *name)
{
    strings_t folders = sources_side_folders(sources);
    char *path = usable_path(sources, ".", name);

    for (size_t i = 0; !path && i < folders.count; i++)
        path = usable_path(sources, folders.items[i], name);
    return path;
}

/* These describe our machine, so the folder's versions are only a second choice. */
static bool is_machines(const char *name)
{
    return text_matches(path_name(name), "memlib.h config.h debug_break.h");
}

/* The path of the lab's header of that name, or NULL. */
static char *lab_path(const sources_t *sources, const char *name)
{
    static const struct {
        const char *name, *folder;
    } headers[] = {{"mm.h", "."},
                   {"memlib.h", "."},
                   {"config.h", "."},
                   {"contracts.h", "src/compile/supplied"},
                   {"allocator.h", "src/compile/supplied"},
                   {"debug_break.h", "src/compile/supplied"}};

    if (text_equal(path_name(name), "gc.h"))
        return path_join(path_home(), is_handout() ? "gc.h" : "collectors/gc.h");
    for (size_t i = 0; i < COUNT(headers); i++)
        if (text_equal(path_name(name), headers[i].name))
            return text_format("%s/%s/%s", path_home(), headers[i].folder, headers[i].name);

    /* A built-in that was copied elsewhere still finds its parts. */
    char *part = text_format("%s/allocators/%s", path_home(), name);
    char *other = text_format("%s/collectors/%s", path_home(), name);

    if ((sources->fence && !sources->may_use_parts) || text_starts(name, ".."))
        return NULL;
    if (path_is_file(part))
        return part;
    if (path_is_file(other))
        return other;
    return NULL;
}

void convert_utf16(char **text, size_t *size)
{
    if (text_starts(*text, "\xff\xfe") || text_starts(*text, "\xfe\xff"))
        utf8_convert("UTF-16", *text, size, text);
}

/* The path of a header of that name beside the adapter, or NULL. */
static char *adapters_path(const sources_t *sources, const char *name)
{
    if (!sources->adapter_folder || strchr(name, '/'))
        return NULL;
    return path_join(sources->adapter_folder, name);
}

static bool add_file(sources_t *sources, const char *name, const char *path, bool own);
static bool add_includes(sources_t *sources, const char *from, const char *text);

/* Adds a header of the lab's, with the folder's version at `own`, unless that is NULL or ours. */
static bool add_labs_file(sources_t *sources, const char *name, const char *path, const char *own)
{
    size_t index = sources->count;

    if (!add_file(sources, name, path, false))
        return false;

    char *text = own ? file_read(own, MAX_FILE_BYTES, NULL) : NULL;

    if (!text || is_labs_own(text))
        return true;
    sources->files[index].courses_text = text;
    return add_includes(sources, name, text);
}

static bool add_included(sources_t *sources, const char *from, const char *included)
{
    strings_t names = names_for(from, included);

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];

        if (find(sources, name) || text_starts(name, TOO_HIGH))
            return true;
        if (text_ends(name, ".gch") || strstr(name, ".gch/"))
            return true; /* gcc would load a precompiled header as its own memory, unchecked */

        char *own = sources->adapter_folder && sources->fence ? NULL : own_path(sources, name);

        if (own && !is_machines(name))
            return add_file(sources, name, own, true);

        char *lab = lab_path(sources, name), *adapters = adapters_path(sources, name);

        if (lab)
            return add_labs_file(sources, name, lab, own);
        if (adapters && path_is_file(adapters))
            return add_file(sources, name, adapters, false);
    }
    return true;
}

/* Takes the first quoted name on any directive, since `#define H "x.h"` can feed an include. */
static bool add_includes(sources_t *sources, const char *from, const char *text)
{
    for (const char *at = strchr(text, '#'); at; at = strchr(at, '#')) {
        at += strcspn(at, "\"<\r\n");
        if (*at != '"' && *at != '<')
            continue;
        at++;

        size_t length = strcspn(at, "\">\r\n");
        char *included = text_part(at, length);

        if (strchr(included, '.') && !add_included(sources, from, included))
            return false;
        at += length;
    }
    return true;
}

static bool add_file(sources_t *sources, const char *name, const char *path, bool own)
{
    source_t file = {.own = own};

    if (sources->count == MAX_FILES)
        return fail("%s: an allocator may have at most %d files", sources->folder, MAX_FILES);
    if (sources->bytes > MAX_TOTAL_BYTES)
        return fail("%s: an allocator's files may have at most %s in all", sources->folder,
                    text_size(MAX_TOTAL_BYTES).text);
    file.text = file_read(path, MAX_FILE_BYTES, &file.size);
    if (!file.text)
        return false;
    sources->bytes += file.size;
    convert_utf16(&file.text, &file.size);
    file.name = text_copy(name);
    sources->files = grow(sources->files, sources->count, sizeof file);
    sources->files[sources->count++] = file;
    return add_includes(sources, file.name, file.text);
}

bool sources_add(sources_t *sources, const char *name)
{
    char *path = own_path(sources, name);

    if (find(sources, name))
        return true;
    if (!path)
        return fail("%s/%s is missing, or is not an ordinary file%s", sources->folder, name,
                    sources->fence ? " of the submission" : "");
    return add_file(sources, name, path, true);
}

bool sources_add_adapter(sources_t *sources, const char *path, const char *text)
{
    char *name = text_copy(path_name(path));

    for (char *at = strpbrk(name, "\"\\\n\r"); at; at = strpbrk(at, "\"\\\n\r"))
        *at = '_';

    char *marked = text_format("#line 1 \"" ADAPTER_FOLDER "%s\"\n%s", name, text);

    sources->files = grow(sources->files, sources->count, sizeof *sources->files);
    sources->files[sources->count++] = (source_t){ADAPTER_FILE, marked, .size = strlen(marked)};
    sources->adapter_folder = path_folder(path);

    bool added = add_includes(sources, ADAPTER_FILE, text);

    sources->adapter_folder = NULL;
    return added;
}

bool sources_have_course(const sources_t *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->files[i].courses_text)
            return true;
    return false;
}

bool sources_may_ask_word_size(const sources_t *sources)
{
    /* Any #if but `#if 0`, or an #ifdef of a name that the compiler or the system may define. */
    const char *question = "#[ \t]*((el)?if[ \t(!]+[^ \t0]|(el)?ifn?def[ \t]+(_|i386|linux))";

    for (const source_t *it = sources->files; it < sources->files + sources->count; it++) {
        const char *text = it->own ? it->text : it->courses_text;

        if (text && !is_labs_own(text) && tells_of(source_code(text), question))
            return true;
    }
    return false;
}

void sources_add_memlib(sources_t *sources)
{
    size_t index = sources->count;

    if (!sources_have_course(sources) || find(sources, "memlib.c"))
        return;
    sources_add(sources, "memlib.c");
    if (sources->count == index)
        return;

    source_t *file = &sources->files[index];

    file->text = memlib_helpers(file->text);
    file->size = strlen(file->text);
    file->is_courses = true;
}

void sources_digest(const sources_t *sources, digest_t *digest)
{
    for (size_t i = 0; i < sources->count; i++) {
        digest_add_text(digest, sources->files[i].name);
        digest_add_text(digest, text_count(sources->files[i].size).text);
        digest_add(digest, sources->files[i].text, sources->files[i].size);
        digest_add_text(digest,
                        sources->files[i].courses_text ? sources->files[i].courses_text : "");
    }
}

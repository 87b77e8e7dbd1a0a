/* mdriver export: an allocator as one C file. */
#include "compile/compile_private.h"

#include <inttypes.h>
#include <string.h>

/* ---- Its helpers ---- */

/* Only the linker knows which of the C files beside it are needed, so these build it to see. */

/* Whether the build has a function or a variable that the file defines. */
static bool is_linked(const build_t *build, const sources_t *sources, const source_t *file)
{
    char *place = text_format("%s/%s:", sources->folder, file->name);
    char *dotted = text_format("%s/./%s:", sources->folder, file->name);

    for (size_t i = 0; i < build->symbols.count; i++) {
        const char *found = build->symbols.items[i].place;

        if (found && (text_starts(found, place) || text_starts(found, dotted)))
            return true;
    }
    return false;
}

/* In one file, two static variables of one name would become one without a word. */
static bool names_are_distinct(const allocator_t *allocator, const symbols_t *symbols)
{
    for (const symbol_t *a = symbols->items; a < symbols->items + symbols->count; a++) {
        if (!a->place || strchr(a->name, '.')) /* a function's own variable, such as count.0 */
            continue;
        for (const symbol_t *b = symbols->items; b < a; b++)
            if (b->place && text_equal(a->name, b->name) && !text_equal(a->place, b->place))
                return fail("%s cannot become one file: %s and %s both define %s; rename one",
                            allocator->name, path_name(b->place), path_name(a->place), a->name);
    }
    return true;
}

/* Adds their names. Fails if they could not share one file with the allocator's own. */
static bool helpers_to_join(const allocator_t *allocator, const machine_t *machine,
                            strings_t *names)
{
    const sources_t *sources = &allocator->sources;
    build_t build;

    if (sources->count == allocator->core_files)
        return true;
    if (!build_worker(&build, allocator, machine, NATIVE_BITS, FLAVOUR_DEBUG))
        return false;
    if (!build.worker)
        return fail("%s does not compile, so the files that it needs are not known:\n%.600s",
                    allocator->name, build.messages);
    for (size_t i = allocator->core_files; i < sources->count; i++)
        if (text_ends(sources->files[i].name, ".c") &&
            is_linked(&build, sources, &sources->files[i]))
            strings_add(names, sources->files[i].name);
    return names_are_distinct(allocator, &build.symbols);
}

/* Fails unless `joined`, the allocator and its helpers as one file, compiles with no helper. */
static bool helpers_are_joined(const allocator_t *allocator, const machine_t *machine, char *joined)
{
    allocator_t whole = *allocator;
    size_t count = allocator->sources.count;
    source_t *files = allocate(count, sizeof *files);
    build_t build;

    memcpy(files, allocator->sources.files, count * sizeof *files);
    files[0].text = joined;
    files[0].size = strlen(joined);
    whole.sources.files = files;
    whole.core_files = count;
    if (!build_worker(&build, &whole, machine, NATIVE_BITS, FLAVOUR_DEBUG))
        return false;
    if (!build.worker)
        return fail("%s and its helper files do not compile as one file:\n%.600s", allocator->name,
                    build.messages);
    return true;
}

/* ---- The file ---- */

typedef struct {
    const sources_t *sources;
    const machine_t *machine;
    const strings_t *macros;
    strings_t written; /* the files that are in already */
    strings_t placed;  /* the macros whose definitions were found and changed */
    FILE *stream;
    bool after_blank;
    bool has_own_mm_h; /* which was written out in place of the lab's */
} exporter_t;

static void write_file(exporter_t *exporter, const source_t *file);

static void write_define(FILE *stream, const char *macro)
{
    int length = (int)strcspn(macro, "=");

    fprintf(stream, "#define %.*s %s\n", length, macro, macro[length] ? macro + length + 1 : "1");
}

static void write_line(exporter_t *exporter, const char *line)
{
    if (*line || !exporter->after_blank)
        fprintf(exporter->stream, "%s\n", line);
    exporter->after_blank = !*line;
}

static bool replace_define(exporter_t *exporter, const char *line)
{
    for (size_t i = 0; i < exporter->macros->count; i++) {
        const char *macro = exporter->macros->items[i];
        char *name = text_part(macro, strcspn(macro, "="));

        if (line[strspn(line, " \t")] == '#' && find_define(line, name)) {
            write_define(exporter->stream, macro);
            strings_add(&exporter->placed, macro);
            return true;
        }
    }
    return false;
}

/* A folder's mm.h may declare the helpers, or hold macros. One that is a copy of ours does not. */
static bool is_changed_mm_h(const source_t *file)
{
    if (!file->own || !text_equal(path_name(file->name), "mm.h"))
        return false;

    char *path = path_join(path_home(), "mm.h"), *ours = file_read(path, file->size, NULL);

    return !ours || !text_equal(ours, file->text);
}

/* What the allocator needs of config.h, as constants. */
static void write_config(exporter_t *exporter)
{
    const sources_t *sources = exporter->sources;
    char *align = text_format("#define ALIGNMENT %" PRIu64, machine_alignment(exporter->machine));
    char *heap = text_format("#define MAX_HEAP %" PRIu64, exporter->machine->heap);
    bool needs_heap = false;

    for (size_t i = 0; i < sources->count; i++)
        if (source_uses(sources->files[i].text, "MAX_HEAP"))
            needs_heap = true;
    write_line(exporter, align);
    if (needs_heap)
        write_line(exporter, heap);
}

static void write_once(exporter_t *exporter, const source_t *file)
{
    if (strings_contain(&exporter->written, file->name))
        return;
    strings_add(&exporter->written, file->name);
    write_line(exporter, "");
    if (text_equal(path_name(file->name), "config.h"))
        write_config(exporter);
    else
        write_file(exporter, file);
    write_line(exporter, "");
}

static bool replace_include(exporter_t *exporter, const source_t *from, const char *line)
{
    char name[256];

    if (sscanf(line, " # include %*[\"<]%255[^\">]", name) != 1)
        return false;

    const source_t *file = sources_resolve(exporter->sources, from, name);

    if (!file || text_equal(path_name(name), "memlib.h"))
        return false;
    if (text_equal(path_name(name), "mm.h")) {
        if (!is_changed_mm_h(file))
            return false;
        exporter->has_own_mm_h = true;
    }
    write_once(exporter, file);
    return true;
}

/* Writes one line of code, which a comment or a backslash may have spread over several. */
static void write_lines(exporter_t *exporter, const char *start, size_t length)
{
    char *text = text_part(start, length);

    for (const char *at = text; *at;)
        write_line(exporter, text_next_line(&at));
}

/* Writes the headers that a header starts by including, so that its opening comment follows them.
 */
static void write_first_includes(exporter_t *exporter, const source_t *file, const char *code)
{
    while (*code) {
        char *line = text_trim(text_next_line(&code));

        if (*line && !text_equal(line, "#pragma once") && !replace_include(exporter, file, line))
            return;
    }
}

static void write_file(exporter_t *exporter, const source_t *file)
{
    const char *text = file->text;

    if (text_starts(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);

    char *code = source_code(text);

    if (text_ends(file->name, ".h"))
        write_first_includes(exporter, file, code);
    for (const char *at = code; *at;) {
        const char *start = at;
        char *line = text_next_line(&at);

        if (text_equal(text_trim(line), "#pragma once"))
            continue;
        if (!replace_include(exporter, file, line) && !replace_define(exporter, line))
            write_lines(exporter, text + (start - code), (size_t)(at - start));
    }
}

/* The allocator's file and then its helpers, each with its includes written out. */
static char *body_of(exporter_t *exporter, const strings_t *helpers)
{
    const sources_t *sources = exporter->sources;
    char *body;

    exporter->stream = text_stream(&body);
    write_file(exporter, &sources->files[0]);
    for (size_t i = 0; i < sources->count; i++)
        if (strings_contain(helpers, sources->files[i].name))
            write_once(exporter, &sources->files[i]);
    fclose(exporter->stream);
    return body;
}

static bool lacks_team(const exporter_t *exporter, const char *body)
{
    char *code = source_code(body);

    if (exporter->has_own_mm_h && !source_uses(code, "team_t"))
        return false; /* its lab has no teams */
    return text_occurrences(code, "team_t team") == text_occurrences(code, "extern team_t team");
}

/* The body, between the macros that it does not define and the team that it lacks. */
static char *whole_of(const exporter_t *exporter, const char *body)
{
    char *whole;
    FILE *stream = text_stream(&whole);

    for (size_t i = 0; i < exporter->macros->count; i++)
        if (!strings_contain(&exporter->placed, exporter->macros->items[i]))
            write_define(stream, exporter->macros->items[i]);
    if (strstr(body, "static inline")) /* clang minds an unused one, except in a header */
        fputs("#pragma GCC diagnostic ignored \"-Wunused-function\"\n", stream);
    fputs(body, stream);
    if (lacks_team(exporter, body))
        fputs("\n/* The 2002 driver asks for a team name, and each member's name and login. */\n"
              "team_t team = {\"team\", \"name\", \"login\", \"\", \"\"};\n",
              stream);
    fclose(stream);
    return whole;
}

bool export_allocator(const allocator_t *allocator, const machine_t *machine, FILE *stream)
{
    strings_t helpers = {0};
    exporter_t exporter = {
        .sources = &allocator->sources, .machine = machine, .macros = &allocator->macros};

    if (allocator->foreign)
        return fail("%s is not the lab's to export", allocator->name);
    if (!helpers_to_join(allocator, machine, &helpers))
        return false;

    char *body = body_of(&exporter, &helpers), *whole = whole_of(&exporter, body);

    if (helpers.count && !helpers_are_joined(allocator, machine, whole))
        return false;
    fputs(whole, stream);
    return true;
}

#include "compile/export.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/policies.h"

typedef struct {
    const sources_t *sources;
    const settings_t *settings;
    const strings_t *macros;
    strings_t written; /* the files that are in already */
    strings_t placed;  /* the macros whose definitions were found and changed */
    FILE *stream;
    bool after_blank;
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
        SCOPED char *name = must_have(strndup(macro, strcspn(macro, "=")));

        if (line[0] == '#' && find_define(line, name) && !text_ends(line, "\\")) {
            write_define(exporter->stream, macro);
            strings_add(&exporter->placed, macro);
            return true;
        }
    }
    return false;
}

static bool replace_include(exporter_t *exporter, const source_t *from, const char *line)
{
    char name[256];
    const source_t *file = sscanf(line, "#include \"%255[^\"]", name) == 1
                               ? sources_resolve(exporter->sources, from, name)
                               : NULL;

    if (!file || text_equal(path_name(name), "mm.h") || text_equal(path_name(name), "memlib.h"))
        return false;
    if (strings_contain(&exporter->written, file->name))
        return true;
    strings_add(&exporter->written, file->name);
    write_line(exporter, "");
    if (text_equal(path_name(name), "config.h")) {
        SCOPED char *define = text_format("#define ALIGNMENT %d", (int)exporter->settings->align);

        write_line(exporter, define);
    } else {
        write_file(exporter, file);
    }
    write_line(exporter, "");
    return true;
}

static void write_file(exporter_t *exporter, const source_t *file)
{
    for (const char *at = file->text; *at;) {
        SCOPED char *line = text_next_line(&at);

        if (!text_equal(line, "#pragma once") && !replace_include(exporter, file, line) &&
            !replace_define(exporter, line))
            write_line(exporter, line);
    }
}

bool export_allocator(const allocator_t *allocator, const settings_t *settings, FILE *stream)
{
    SCOPED_STRINGS strings_t macros = {0};
    SCOPED char *body = NULL;
    size_t size;
    exporter_t exporter = {.sources = &allocator->sources, .settings = settings, .macros = &macros};

    if (allocator->foreign)
        return fail("%s is not the lab's to export", allocator->name);
    if (!macros_for(allocator, settings, &macros))
        return false;
    exporter.stream = must_have(open_memstream(&body, &size));
    write_file(&exporter, &allocator->sources.files[0]);
    fclose(exporter.stream);
    for (size_t i = 0; i < macros.count; i++)
        if (!strings_contain(&exporter.placed, macros.items[i]))
            write_define(stream, macros.items[i]);
    if (strstr(body, "static inline")) /* clang minds an unused one, except in a header */
        fputs("#pragma GCC diagnostic ignored \"-Wunused-function\"\n", stream);
    fputs(body, stream);
    if (!strstr(body, "team_t team"))
        fputs("\n/* The 2002 driver asks for a team name, and each member's name and login. */\n"
              "team_t team = {\"team\", \"name\", \"login\", \"\", \"\"};\n",
              stream);
    strings_free(&exporter.written);
    strings_free(&exporter.placed);
    return true;
}

/* Writes the sources into the folder where the tools run. */
#include "compile/copy.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "source/policies.h"

/* A plain `#define CHUNK 4096` would win over -D, so in the copy it defines another name. */
static char *without_overridden(const char *original, const strings_t *macros)
{
    char *text = text_copy(original);

    for (size_t i = 0; i < macros->count; i++) {
        SCOPED char *name = must_have(strndup(macros->items[i], strcspn(macros->items[i], "=")));

        for (const char *at = find_define(text, name); at; at = find_define(text, name)) {
            SCOPED char *old = text;

            text = text_format("%.*sOVERRIDDEN_%s", (int)(at - old), old, at);
        }
    }
    return text;
}

static bool copy_file(const recipe_t *recipe, const source_t *file)
{
    SCOPED char *path = path_join(recipe->folder, file->name), *folder = path_folder(path);
    SCOPED char *text = without_overridden(file->text, &recipe->allocator->macros);

    if (file->name[0] == '/')
        return true; /* the compiler will read the original */
    if (!folder_make(folder))
        return false;
    if (text_equal(text, file->text))
        return file_write(path, file->text, file->size); /* with any NUL bytes that it has */
    return file_write_text(path, text);
}

bool copy_sources(recipe_t *recipe, const char *root)
{
    const sources_t *sources = &recipe->allocator->sources;

    recipe->folder = path_join(root, SOURCES_DEPTH);
    for (size_t i = 0; i < sources->count; i++)
        if (!copy_file(recipe, &sources->files[i]))
            return false;
    return true;
}

bool copy_2002_headers(const recipe_t *recipe)
{
    const sources_t *sources = &recipe->allocator->sources;

    for (const source_t *file = sources->files; file < sources->files + sources->count; file++) {
        SCOPED char *path =
            text_format("%s/src/source/supplied/2002/%s", path_home(), path_name(file->name));
        source_t old = {.name = file->name};

        if (file->own || !path_is_file(path))
            continue;

        SCOPED char *text = file_read(path, BUFSIZ, &old.size);

        old.text = text;
        if (!text || !copy_file(recipe, &old))
            return false;
    }
    return true;
}

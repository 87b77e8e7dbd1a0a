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
        char *name = text_part(macros->items[i], strcspn(macros->items[i], "="));

        for (const char *at = find_define(text, name); at; at = find_define(text, name)) {
            char *old = text;

            text = text_format("%.*sOVERRIDDEN_%s", (int)(at - old), old, at);
        }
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
    char *path = text_format("%s/src/source/supplied/2002/%s", path_home(), path_name(file->name));
    char *old_text = NULL;
    source_t version = *file;

    if (recipe->headers_used == HEADERS_OF_COURSE && file->courses_text) {
        version.text = file->courses_text;
        version.size = strlen(version.text);
    } else if (recipe->headers_used == HEADERS_OF_2002 && !file->own && path_is_file(path)) {
        old_text = file_read(path, BUFSIZ, &version.size);
        if (!old_text)
            return false;
        version.text = old_text;
    }
    return copy_file(recipe, &version);
}

bool copy_sources(const recipe_t *recipe)
{
    const sources_t *sources = &recipe->allocator->sources;

    for (size_t i = 0; i < sources->count; i++)
        if (!copy_version(recipe, &sources->files[i]))
            return false;
    return true;
}

bool copy_append(const recipe_t *recipe, const char *text)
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

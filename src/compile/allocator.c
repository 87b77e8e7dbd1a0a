#include "compile/allocator.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

static char *built_in_path(const char *name)
{
    SCOPED char *file = text_format("%s/allocators/%s.c", path_home(), name);
    SCOPED char *nested = text_format("%s/allocators/%s/mm.c", path_home(), name);

    if (strpbrk(name, "/."))
        return NULL;
    return path_is_file(file) ? text_copy(file) : path_is_file(nested) ? text_copy(nested) : NULL;
}

strings_t allocator_built_ins(void)
{
    SCOPED char *folder = path_join(path_home(), "allocators");
    SCOPED_STRINGS strings_t entries = {0};
    strings_t names = {0};

    folder_list(folder, &entries); /* a handout has none */
    for (size_t i = 0; i < entries.count; i++) {
        char *name = entries.items[i];

        if (text_ends(name, ".c"))
            name[strlen(name) - 2] = '\0';

        SCOPED char *path = built_in_path(name);

        if (path && !strings_contain(&names, name))
            strings_add(&names, name);
    }
    return names;
}

static char *locate(const char *name)
{
    char *path = built_in_path(name);

    if (path)
        return path;
    if (text_equal(name, "libc"))
        return path_join(path_home(), "src/compile/kit/libc.c");
    path = path_is_folder(name) ? path_join(name, "mm.c") : text_copy(name);
    if (access(path, F_OK) == 0)
        return path;

    SCOPED_STRINGS strings_t names = allocator_built_ins();
    SCOPED char *list = strings_join(&names, ", ");

    fail_errno("cannot read %s", path);
    if (list)
        fail("%s. --mm takes a C file, a folder that holds mm.c, or one of: %s", fail_message(),
             list);
    free(path);
    return NULL;
}

bool allocator_open(allocator_t *allocator, const char *name)
{
    SCOPED char *path = locate(name), *folder = path ? path_folder(path) : NULL;

    *allocator = (allocator_t){0};
    if (!path)
        return false;
    if (!(allocator->sources.folder = realpath(folder, NULL)))
        return fail_errno("cannot read %s", folder);
    allocator->name = text_copy(name);
    allocator->foreign = text_equal(name, "libc");
    if (sources_add(&allocator->sources, path_name(path)))
        return true;
    allocator_free(allocator);
    return false;
}

void allocator_free(allocator_t *allocator)
{
    free(allocator->name);
    sources_free(&allocator->sources);
    *allocator = (allocator_t){0};
}

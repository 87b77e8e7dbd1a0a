#include "commands/inputs.h"

#include <unistd.h>

#include "base/files.h"

/* A file that is not where the user said may be in one of the -t folders. */
static bool add_file(suite_t *suite, const char *name, const strings_t *folders)
{
    for (size_t i = 0; i < folders->count && access(name, F_OK) != 0; i++) {
        SCOPED char *path = path_join(folders->items[i], name);

        if (path_is_file(path))
            return suite_add(suite, path);
    }
    return suite_add(suite, name);
}

bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths)
{
    SCOPED_STRINGS strings_t all = {0};

    *suite = (suite_t){0};
    strings_add_all(&all, settings->files.count ? &settings->files : &settings->folders);
    strings_add_all(&all, paths);
    if (!all.count && path_is_folder("traces"))
        strings_add(&all, "traces");
    if (!all.count)
        strings_addf(&all, "%s/traces", path_home());
    for (size_t i = 0; i < all.count; i++)
        if (!add_file(suite, all.items[i], &settings->folders))
            return false;
    return suite_fits(suite, settings->heap);
}

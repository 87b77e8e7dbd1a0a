/* Tells a folder that holds students from a folder that is one student's. */
#include "roster/wrapper.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "roster/contents.h"
#include "roster/names.h"
#include "roster/submitters.h"

enum { MOST_LAYERS = 4 };

/* Whether the folder has, at its top, what one person's copy of the lab has. */
static bool is_project(const char *folder, const strings_t *names)
{
    SCOPED char *git = path_join(folder, ".git");

    for (size_t i = 0; i < names->count; i++)
        if (name_matches(names->items[i], "^(mm([^a-z].*)?\\.[ch]|src|Makefile)$"))
            return true;
    return path_is_folder(git);
}

/* Gradescope's export, or the folder that GitHub Classroom's tools clone into. */
static bool is_export(const char *folder, const strings_t *names)
{
    const char *title = path_name(folder);
    bool is_gradescope =
        name_matches(title, "^assignment_[0-9]+_export$") || strings_contain(names, METADATA);
    SCOPED char *slug = text_copy(title);

    if (text_ends(slug, "-submissions"))
        slug[strlen(slug) - strlen("submissions")] = '\0';
    for (size_t i = 0; i < names->count; i++) {
        SCOPED char *path = path_join(folder, names->items[i]);

        if (!path_is_folder(path))
            continue;
        if (is_gradescope && name_matches(names->items[i], "^submission_[0-9]+$"))
            return true;
        if (!text_equal(slug, title) && text_starts(names->items[i], slug))
            return true;
    }
    return false;
}

/* People too write submission_2/ and draft_2025_10_05.c, so those names show no platform. */
static bool shows_platform(const upload_name_t *name)
{
    if (name->layout != LAYOUT_CANVAS)
        return name->layout != LAYOUT_NONE && name->layout != LAYOUT_GRADESCOPE;
    if (isdigit((unsigned char)name->file[0]))
        return false;
    return is_students_c_file(name->file) || name_is_archive(name->file);
}

/* How many students a platform's names show among the entries. */
static size_t count_named(const char *folder, const strings_t *names)
{
    SCOPED_STRINGS strings_t ids = {0};

    for (size_t i = 0; i < names->count && ids.count < 2; i++) {
        SCOPED char *path = path_join(folder, names->items[i]);
        upload_name_t name = upload_name_parse(names->items[i], path_is_folder(path));

        if (is_handin_folder(path))
            strings_add(&ids, names->items[i]);
        else if (shows_platform(&name))
            strings_add_once(&ids, name.id);
        upload_name_free(&name);
    }
    return ids.count;
}

static bool holds_allocator(const char *path)
{
    if (!path_is_folder(path))
        return is_students_c_file(path_name(path)) && reads_as_allocator(path);

    contents_t contents = folder_contents(path);
    bool found = false;

    for (size_t i = 0; i < contents.c_files.count && !found; i++) {
        SCOPED char *file = path_join(path, contents.c_files.items[i]);

        found = name_is_mm(path_name(file)) || reads_as_allocator(file);
    }
    contents_free(&contents);
    return found;
}

/* It takes an export, a platform's names, or, if it is alone, several entries with an allocator. */
static bool wraps(const char *folder, bool alone, unsigned layers)
{
    SCOPED_STRINGS strings_t names = {0};
    SCOPED_STRINGS strings_t inner = {0};
    upload_name_t name = upload_name_parse(path_name(folder), true);
    bool is_students = name.layout != LAYOUT_NONE || strchr(path_name(folder), '@');
    size_t with_work = 0;

    upload_name_free(&name);
    if (is_students || layers > MOST_LAYERS || !list_visible(folder, &names))
        return false;
    if (is_export(folder, &names))
        return true;

    size_t named = count_named(folder, &names);

    if (alone && named > 1)
        return true;
    if (is_project(folder, &names))
        return false;
    if (named > 1 || (alone && named == 1))
        return true;
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);

        if (alone && holds_allocator(path))
            with_work++;
        if (with_work > 1)
            return true;
        if (is_real_folder(path))
            strings_add(&inner, path);
    }
    for (size_t i = 0; i < inner.count; i++)
        if (wraps(inner.items[i], alone && inner.count == 1, layers + 1))
            return true;
    return false;
}

bool is_wrapping_folder(const char *folder, bool alone)
{
    return wraps(folder, alone, 1);
}

bool is_handin_folder(const char *folder)
{
    SCOPED_STRINGS strings_t names = {0};
    bool has_versions = false;

    if (!name_matches(path_name(folder), "^[^@]+@[^@_]+$") || !list_visible(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (name_is_mm(names.items[i]))
            return false;
        if (name_matches(names.items[i], "^[0-9]+_.+\\.c$"))
            has_versions = true;
    }
    return has_versions;
}

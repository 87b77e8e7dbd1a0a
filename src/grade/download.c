/* Walks a bulk download, through any wrapping folders, and lists the uploads in it. */
#include "grade/grade_private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

#define METADATA "submission_metadata.yml"

enum { MAX_METADATA_BYTES = 1 << 30 };

typedef struct {
    download_t *download;
    const char *root;
    const char *results; /* with no links in it */
    const char *prefix;  /* or NULL */
} walk_t;

/* As realpath, for a path whose end need not exist. */
static char *resolved(const char *path)
{
    char *real = path_real(path);
    char *parent = path_folder(path), *copy = text_copy(path);

    if (real)
        return real;
    if (text_equal(parent, path))
        return text_copy(path);
    while (text_ends(copy, "/"))
        copy[strlen(copy) - 1] = '\0';

    char *start = resolved(parent), *whole = path_join(start, path_name(copy));

    real = path_real(whole);
    if (real)
        return real;
    if (text_equal(path_name(copy), ".."))
        return path_folder(start);
    if (text_equal(path_name(copy), "."))
        return text_copy(start);
    return whole;
}

/* Whether the folder of results is this path, or lies below it. */
static bool leads_to_results(const walk_t *walk, const char *path)
{
    char *real = resolved(path);

    return path_is_within(walk->results, real);
}

static bool has_file(const char *folder, const char *name)
{
    char *path = path_join(folder, name);

    return path_is_file(path);
}

static bool may_hold_work(const char *path)
{
    strings_t names = {0};

    if (!is_real_folder(path))
        return path_has_extension(path, ".c");
    if (!list_visible(path, &names))
        return true;
    for (size_t i = 0; i < names.count; i++) {
        char *inner = path_join(path, names.items[i]);

        if (may_hold_work(inner))
            return true;
    }
    return false;
}

/* Whether `grade` wrote this folder, and it holds nobody's work. A shard leaves no gradebook. */
static bool is_results_folder(const char *folder, const strings_t *names)
{
    bool is_marked = has_file(folder, RESULTS_LOCK) || has_file(folder, GRADEBOOK);
    bool has_feedback = false;

    for (size_t i = 0; i < names->count; i++) {
        char *path = path_join(folder, names->items[i]);

        if (has_file(path, "feedback.txt") && has_file(path, "result.json"))
            has_feedback = true;
        else if (may_hold_work(path) || (!is_marked && !path_is_folder(path)))
            return false;
    }
    return is_marked || has_feedback;
}

/* Whether it has nothing but results in it, of an earlier run or, soon, of this one. */
static bool is_for_results(const walk_t *walk, const char *folder)
{
    strings_t names = {0};

    if (!list_visible(folder, &names))
        return false;
    if (is_results_folder(folder, &names))
        return true;
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);

        if (!is_real_folder(path) || !is_for_results(walk, path))
            return false;
    }
    return names.count || leads_to_results(walk, folder);
}

/* Autolab moves deleted submissions to archive/email/, beside the students' own folders. */
static bool is_autolabs_archive(const char *folder, const strings_t *beside)
{
    strings_t names = {0};

    if (!text_equal(path_name(folder), "archive") || !list_visible(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!strchr(names.items[i], '@'))
            return false;
    for (size_t i = 0; i < beside->count; i++)
        if (strchr(beside->items[i], '@'))
            return true;
    return false;
}

static bool is_somebodys(const walk_t *walk, const char *path, const strings_t *beside)
{
    const char *entry = path_name(path);
    upload_name_t name = upload_name_parse(entry, path_is_folder(path));
    bool is_platforms = name.layout != LAYOUT_NONE;

    if (name_is_hidden(entry))
        return false;
    if (is_platforms)
        return true;
    if (path_is_folder(path))
        return !is_for_results(walk, path) && !is_autolabs_archive(path, beside);
    return path_has_extension(entry, ".c") || name_is_archive(entry);
}

/* Autolab's email/, which holds version_mm.c. */
static bool is_handin_folder(const char *folder)
{
    strings_t names = {0};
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

/* Whether the folder has, at its top, what one person's copy of the lab has. */
static bool is_project(const char *folder, const strings_t *names)
{
    char *git = path_join(folder, ".git");

    for (size_t i = 0; i < names->count; i++)
        if (name_matches(names->items[i], "^(mm([^a-z].*)?\\.[ch]|src|Makefile)$"))
            return true;
    return path_is_folder(git);
}

/* For slug-submissions, into which GitHub Classroom's tools clone, "slug-". Otherwise NULL. */
static char *prefix_of_clones(const char *folder)
{
    const char *title = path_name(folder);

    if (!text_ends(title, "-submissions"))
        return NULL;
    return text_format("%.*s", (int)(strlen(title) - strlen("submissions")), title);
}

/* Whether it is Gradescope's export, or holds such clones. */
static bool is_export(const char *folder, const strings_t *names)
{
    bool is_gradescope = name_matches(path_name(folder), "^assignment_[0-9]+_export$") ||
                         strings_contain(names, METADATA);
    char *prefix = prefix_of_clones(folder);

    for (size_t i = 0; i < names->count; i++) {
        char *path = path_join(folder, names->items[i]);

        if (!path_is_folder(path))
            continue;
        if (is_gradescope && name_matches(names->items[i], "^submission_[0-9]+$"))
            return true;
        if (prefix && text_starts(names->items[i], prefix))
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
    return name_is_c_file(name->file) || name_is_archive(name->file);
}

/* How many students a platform's names show among the entries. */
static size_t count_named(const char *folder, const strings_t *names)
{
    strings_t ids = {0};

    for (size_t i = 0; i < names->count && ids.count < 2; i++) {
        char *path = path_join(folder, names->items[i]);
        upload_name_t name = upload_name_parse(names->items[i], path_is_folder(path));

        if (is_handin_folder(path))
            strings_add(&ids, names->items[i]);
        else if (shows_platform(&name))
            strings_add_once(&ids, name.id);
    }
    return ids.count;
}

/*
 * Whether a platform's names show that the folder holds students. That takes less proof if it is
 * `alone` in the download. Any other folder is one student's.
 */
static bool is_wrapper(const char *folder, bool alone, unsigned layers)
{
    enum { MOST_LAYERS = 4 };
    strings_t names = {0};
    strings_t inner = {0};
    upload_name_t name = upload_name_parse(path_name(folder), true);
    bool is_students = name.layout != LAYOUT_NONE || strchr(path_name(folder), '@');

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
        char *path = path_join(folder, names.items[i]);

        if (is_real_folder(path))
            strings_add(&inner, path);
    }
    for (size_t i = 0; i < inner.count; i++)
        if (is_wrapper(inner.items[i], alone && inner.count == 1, layers + 1))
            return true;
    return false;
}

static void add_upload(const walk_t *walk, const char *shown, upload_name_t name)
{
    download_t *download = walk->download;
    char *path = path_join(walk->root, shown);

    download->uploads = grow(download->uploads, download->count, sizeof(upload_t));
    download->uploads[download->count++] = (upload_t){
        .path = path, .shown = text_copy(shown), .is_folder = path_is_folder(path), .name = name};
}

static void set_owner(upload_name_t *name, naming_t layout, const char *student, const char *id)
{
    name->layout = layout;
    name->student = text_copy(student);
    name->id = text_copy(id);
}

/* Autolab's email/3_mm.c is what it elsewhere calls email_3_mm.c. */
static void add_handins(const walk_t *walk, const char *shown)
{
    char *folder = path_join(walk->root, shown);
    strings_t names = {0};
    const char *email = path_name(shown);

    list_visible(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *flat = text_format("%s_%s", email, names.items[i]);
        char *inner = path_join(shown, names.items[i]);
        upload_name_t name = upload_name_parse(flat, false);

        if (name.layout != LAYOUT_AUTOLAB)
            name = upload_name_plain(names.items[i], false);
        set_owner(&name, LAYOUT_AUTOLAB, email, email);
        name.id_is_personal = true;
        add_upload(walk, inner, name);
    }
}

/* Each member of a group gets the upload. Returns false if the metadata names nobody. */
static bool add_submitters(const walk_t *walk, const char *shown, const char *metadata)
{
    const char *entry = path_name(shown);
    strings_t group = {0};

    gradescope_submitters(metadata, entry, &group);
    for (size_t i = 0; i < group.count; i += 2) {
        upload_name_t name = upload_name_parse(entry, true);
        const char *student = *group.items[i] ? group.items[i] : entry;
        char *id = text_copy(*group.items[i + 1] ? group.items[i + 1] : name.id);

        set_owner(&name, LAYOUT_GRADESCOPE, student, id);
        name.id_is_personal = *group.items[i + 1] != '\0';
        add_upload(walk, shown, name);
    }
    if (!group.count)
        warning(METADATA " names nobody for %s", entry);
    return group.count > 0;
}

/* A clone's name is a prefix, which the course or its folder gives, and then the student's login.
 */
static void take_login(const walk_t *walk, const char *path, upload_name_t *name)
{
    char *folder = path_folder(path), *clones = prefix_of_clones(folder);
    const char *prefix = walk->prefix ? walk->prefix : clones;

    if (!prefix || !text_starts(name->student, prefix))
        return;
    name->id = text_copy(name->student + strlen(prefix));
    name->id_is_personal = true;
}

static bool add_entry(const walk_t *walk, const char *shown, const char *metadata)
{
    char *path = path_join(walk->root, shown);

    if (leads_to_results(walk, path))
        return fail("-o would put the results among the files of the submission %s; name another "
                    "folder",
                    text_defuse(path));
    if (is_handin_folder(path)) {
        add_handins(walk, shown);
        return true;
    }

    upload_name_t name = upload_name_parse(path_name(path), path_is_folder(path));

    if (name.layout == LAYOUT_NONE)
        take_login(walk, path, &name);
    if (name.layout != LAYOUT_GRADESCOPE || !metadata || !add_submitters(walk, shown, metadata))
        add_upload(walk, shown, name);
    return true;
}

/* Whether `entry` is the archive that `folder` was unpacked from. */
static bool is_packed_form(const char *entry, const char *folder)
{
    return text_starts(entry, folder) &&
           name_matches(entry + strlen(folder), "^(\\.tar)?\\.[^.]+$") && name_is_archive(entry);
}

/* Whether the other entries are at most the archive that this one came from. */
static bool is_alone(const char *entry, const strings_t *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        if (!text_equal(entries->items[i], entry) && !is_packed_form(entries->items[i], entry))
            return false;
    return true;
}

static bool is_unpacked(const char *entry, const strings_t *wrappers)
{
    for (size_t i = 0; i < wrappers->count; i++)
        if (is_packed_form(entry, wrappers->items[i]))
            return true;
    return false;
}

/* Lists the entries of the folder `shown` that are somebody's, and notes the rest as ignored. */
static bool list_entries(const walk_t *walk, const char *shown, strings_t *entries)
{
    char *folder = text_equal(shown, ".") ? text_copy(walk->root) : path_join(walk->root, shown);
    char *real = resolved(folder);
    strings_t names = {0};

    if (text_equal(real, walk->results))
        return fail("-o must be another folder than %s", folder);
    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *entry = path_join(shown, names.items[i]), *path = path_join(walk->root, entry);

        if (is_somebodys(walk, path, &names))
            strings_add(entries, entry);
        else if (!text_equal(names.items[i], METADATA))
            strings_add(&walk->download->ignored, entry);
    }
    return true;
}

/* Sets *metadata to Gradescope's list of submitters, if the folder has one. */
static bool read_metadata(const walk_t *walk, const char *shown, char **metadata)
{
    char *entry = path_join(shown, METADATA), *path = path_join(walk->root, entry);
    size_t size;

    if (!path_is_file(path))
        return true;
    *metadata = file_read(path, MAX_METADATA_BYTES, &size);
    if (!*metadata)
        return false;
    if (strlen(*metadata) != size)
        return fail("%s is not UTF-8 text; use the file as Gradescope exports it", path);
    return true;
}

/* `alone` says that the download has nobody outside this folder. */
static bool read_folder(const walk_t *walk, const char *shown, bool alone)
{
    download_t *download = walk->download;
    strings_t entries = {0};
    char *metadata = NULL;

    if (!list_entries(walk, shown, &entries) || !read_metadata(walk, shown, &metadata))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        char *path = path_join(walk->root, entry);
        bool only = alone && is_alone(entry, &entries);
        bool may_wrap = text_equal(shown, ".") || is_real_folder(path); /* a link could loop */

        if (may_wrap && is_wrapper(path, only, 1)) {
            strings_add(&download->wrappers, entry);
            if (!read_folder(walk, entry, only))
                return false;
        } else if (is_unpacked(entry, &download->wrappers)) {
            strings_add(&download->ignored, entry);
        } else if (!add_entry(walk, entry, metadata)) {
            return false;
        }
    }
    return true;
}

bool download_read(download_t *download, const char *folder, const char *results,
                   const char *prefix)
{
    char *real = resolved(results);

    *download = (download_t){0};
    return read_folder(&(walk_t){download, folder, real, prefix}, ".", true);
}

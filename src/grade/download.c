/* Walks a bulk download, through any wrapping folders, and lists the uploads in it. */
#include "grade/grade_private.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#define METADATA "submission_metadata.yml"

enum { MAX_METADATA_BYTES = 1 << 30 };

typedef struct {
    download_t *download;
    const char *root;
    const char *results; /* with no links in it */
    const char *prefix;  /* or NULL */
} walk_t;

bool list_visible(const char *folder, strings_t *paths)
{
    strings_t names = {0};

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!name_is_hidden(names.items[i]))
            strings_add(paths, path_join(folder, names.items[i]));
    return true;
}

bool is_real_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static upload_name_t name_at(const char *path)
{
    return upload_name_parse(path_name(path), path_is_folder(path));
}

static bool has_file(const char *folder, const char *name)
{
    return path_is_file(path_join(folder, name));
}

/* ---- What is nobody's ---- */

/* As realpath, for a path whose end need not exist. */
static char *resolved(const char *path)
{
    char *real = path_real(path), *parent = path_folder(path), *copy = text_copy(path);

    if (real)
        return real;
    if (text_equal(parent, path))
        return copy;
    while (text_ends(copy, "/"))
        copy[strlen(copy) - 1] = '\0';

    char *start = resolved(parent), *whole = path_join(start, path_name(copy));

    real = path_real(whole);
    if (real)
        return real;
    if (text_equal(path_name(copy), ".."))
        return path_folder(start);
    if (text_equal(path_name(copy), "."))
        return start;
    return whole;
}

/* Whether the folder of results is this path, or lies below it. */
static bool leads_to_results(const walk_t *walk, const char *path)
{
    return path_is_within(walk->results, resolved(path));
}

/* Whether it is a C file, has one at any depth, or cannot be read. */
static bool may_hold_work(const char *path)
{
    strings_t inner = {0};

    if (!is_real_folder(path))
        return path_has_extension(path, ".c");
    if (!list_visible(path, &inner))
        return true;
    for (size_t i = 0; i < inner.count; i++)
        if (may_hold_work(inner.items[i]))
            return true;
    return false;
}

/* Whether `grade` wrote this folder, and it holds nobody's work. A shard leaves no gradebook. */
static bool is_results_folder(const char *folder, const strings_t *paths)
{
    OWN_ARENA;
    bool is_marked = has_file(folder, RESULTS_LOCK) || has_file(folder, GRADEBOOK);
    bool has_feedback = false;

    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];

        if (has_file(path, FEEDBACK) && has_file(path, RESULT))
            has_feedback = true;
        else if (may_hold_work(path) || (!is_marked && !path_is_folder(path)))
            return false;
    }
    return is_marked || has_feedback;
}

/* Whether it has nothing but results in it, of an earlier run or, soon, of this one. */
static bool is_for_results(const walk_t *walk, const char *folder)
{
    strings_t paths = {0};

    if (!list_visible(folder, &paths))
        return false;
    if (is_results_folder(folder, &paths))
        return true;
    for (size_t i = 0; i < paths.count; i++)
        if (!is_real_folder(paths.items[i]) || !is_for_results(walk, paths.items[i]))
            return false;
    return paths.count || leads_to_results(walk, folder);
}

/* Autolab moves deleted submissions to archive/email/, beside the students' own folders. */
static bool is_autolabs_archive(const char *folder, const strings_t *beside)
{
    strings_t paths = {0};

    if (!text_equal(path_name(folder), "archive") || !list_visible(folder, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (!strchr(path_name(paths.items[i]), '@'))
            return false;
    for (size_t i = 0; i < beside->count; i++)
        if (strchr(beside->items[i], '@'))
            return true;
    return false;
}

/* `beside` has the names of all the entries of its folder. */
static bool is_somebodys(const walk_t *walk, const char *path, const strings_t *beside)
{
    OWN_ARENA;
    const char *entry = path_name(path);

    if (name_is_hidden(entry))
        return false;
    if (name_at(path).layout != LAYOUT_NONE)
        return true;
    if (path_is_folder(path))
        return !is_for_results(walk, path) && !is_autolabs_archive(path, beside);
    return path_has_extension(entry, ".c") || name_is_archive(entry);
}

/* ---- Folders that hold students ---- */

/* Autolab's email/, which holds version_mm.c. */
static bool is_handin_folder(const char *folder)
{
    OWN_ARENA;
    strings_t paths = {0};
    bool has_versions = false;

    if (!name_matches(path_name(folder), "^[^@]+@[^@_]+$") || !list_visible(folder, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (name_is_mm(path_name(paths.items[i])))
            return false;
        if (name_matches(path_name(paths.items[i]), "^[0-9]+_.+\\.c$"))
            has_versions = true;
    }
    return has_versions;
}

/* A question's id may have a /, which cuts PrairieLearn's names in two. Gives them whole, or none.
 */
static strings_t cut_names_in(const char *folder)
{
    strings_t files = {0}, names = {0};

    if (!name_matches(path_name(folder), "^[^@]+@[^@_]+_") || !is_real_folder(folder))
        return names;
    folder_list_files(folder, &files);
    for (size_t i = 0; i < files.count; i++) {
        strings_add(&names, path_join(path_name(folder), files.items[i]));

        upload_name_t name = upload_name_as(LAYOUT_PRAIRIELEARN, names.items[i]);

        if (name.layout == LAYOUT_NONE || strchr(name.file, '/'))
            return (strings_t){0};
    }
    return names;
}

/* Whether the folder has, at its top, what one person's copy of the lab has. */
static bool is_project(const char *folder, const strings_t *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (name_matches(path_name(paths->items[i]), "^(mm([^a-z].*)?\\.[ch]|src|Makefile)$"))
            return true;
    return path_is_folder(path_join(folder, ".git"));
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
static bool is_export(const char *folder, const strings_t *paths)
{
    bool is_gradescope = name_matches(path_name(folder), "^assignment_[0-9]+_export$") ||
                         strings_contain(paths, path_join(folder, METADATA));
    char *prefix = prefix_of_clones(folder);

    for (size_t i = 0; i < paths->count; i++) {
        const char *name = path_name(paths->items[i]);

        if (!path_is_folder(paths->items[i]))
            continue;
        if (is_gradescope && name_matches(name, "^submission_[0-9]+$"))
            return true;
        if (prefix && text_starts(name, prefix))
            return true;
    }
    return false;
}

/* People too write submission_2/ and draft_2025_10_05.c, so those names show no platform. */
static bool shows_platform(const upload_name_t *name)
{
    if (name->layout != LAYOUT_CANVAS)
        return name->layout != LAYOUT_NONE && name->layout != LAYOUT_GRADESCOPE;
    return !isdigit((unsigned char)name->file[0]) && name_is_work(name->file);
}

/* How many students a platform's names show among the entries. It stops at two. */
static size_t count_named(const strings_t *paths)
{
    strings_t ids = {0};

    for (size_t i = 0; i < paths->count && ids.count < 2; i++) {
        upload_name_t name = name_at(paths->items[i]);

        if (is_handin_folder(paths->items[i]) || cut_names_in(paths->items[i]).count)
            strings_add(&ids, path_name(paths->items[i]));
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
    OWN_ARENA;
    strings_t paths = {0}, inner = {0};

    if (layers > MOST_LAYERS || !list_visible(folder, &paths))
        return false;
    if (name_at(folder).layout != LAYOUT_NONE || strchr(path_name(folder), '@'))
        return false;
    if (is_export(folder, &paths))
        return true;

    size_t named = count_named(&paths);

    if (alone && named > 1)
        return true;
    if (is_project(folder, &paths))
        return false;
    if (named > 1 || (alone && named == 1))
        return true;
    for (size_t i = 0; i < paths.count; i++)
        if (is_real_folder(paths.items[i]))
            strings_add(&inner, paths.items[i]);
    for (size_t i = 0; i < inner.count; i++)
        if (is_wrapper(inner.items[i], alone && inner.count == 1, layers + 1))
            return true;
    return false;
}

/* ---- The uploads ---- */

static void add_upload(const walk_t *walk, const char *shown, upload_name_t name)
{
    download_t *download = walk->download;
    char *path = path_join(walk->root, shown);

    download->uploads = grow(download->uploads, download->count, sizeof(upload_t));
    download->uploads[download->count++] =
        (upload_t){.path = path, .shown = shown, .is_folder = path_is_folder(path), .name = name};
}

/* Autolab's email/3_mm.c is what it elsewhere calls email_3_mm.c. */
static void add_handins(const walk_t *walk, const char *shown)
{
    strings_t paths = {0};
    const char *email = path_name(shown);

    list_visible(path_join(walk->root, shown), &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *file = path_name(paths.items[i]);
        upload_name_t name = upload_name_as(LAYOUT_AUTOLAB, text_format("%s_%s", email, file));

        if (name.layout != LAYOUT_AUTOLAB)
            name = (upload_name_t){.layout = LAYOUT_AUTOLAB, .id_is_personal = true, .file = file};
        name.student = name.id = email;
        add_upload(walk, path_join(shown, file), name);
    }
}

/* Each member of a group gets the upload. If the metadata names nobody, it keeps its own name. */
static void add_submitters(const walk_t *walk, const char *shown, upload_name_t name,
                           const char *metadata)
{
    strings_t group = gradescope_submitters(metadata, path_name(shown));

    for (size_t i = 0; i < group.count; i += 2) {
        upload_name_t member = name;

        if (*group.items[i])
            member.student = group.items[i];
        member.id_is_personal = *group.items[i + 1] != '\0';
        if (member.id_is_personal)
            member.id = group.items[i + 1];
        add_upload(walk, shown, member);
    }
    if (group.count == 0) {
        warning(METADATA " names nobody for %s", path_name(shown));
        add_upload(walk, shown, name);
    }
}

/* A clone's name is a prefix, which the course or its folder gives, and then a login. */
static void take_login(const walk_t *walk, const char *path, upload_name_t *name)
{
    const char *prefix = walk->prefix ? walk->prefix : prefix_of_clones(path_folder(path));

    if (!prefix || !text_starts(name->student, prefix))
        return;
    name->id = name->student + strlen(prefix);
    name->id_is_personal = true;
}

/* Adds the uploads of an entry that is somebody's. `metadata` may be NULL. */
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

    upload_name_t name = name_at(path);
    strings_t cut = cut_names_in(path);

    for (size_t i = 0; i < cut.count; i++)
        add_upload(walk, path_join(path_folder(shown), cut.items[i]),
                   upload_name_as(LAYOUT_PRAIRIELEARN, cut.items[i]));
    if (cut.count)
        return true;
    if (name.layout == LAYOUT_NONE)
        take_login(walk, path, &name);
    if (name.layout == LAYOUT_GRADESCOPE && metadata)
        add_submitters(walk, shown, name, metadata);
    else
        add_upload(walk, shown, name);
    return true;
}

/* No two of Canvas's files share an id, so lab_2025_10_x.c and lab_2025_10_y.c are not its. */
static bool contradict_canvas(const upload_name_t *a, const upload_name_t *b)
{
    if (a->layout != LAYOUT_CANVAS || a->version != b->version || !upload_names_agree(a, b))
        return false;
    if (!path_has_extension(a->file, ".c") || !path_has_extension(b->file, ".c"))
        return false;
    return !text_equal(a->file, b->file) && !name_is_mm(a->file) && !name_is_mm(b->file);
}

/* Takes every upload that seemed to be this student's as a plain file of its own. */
static void dissolve(download_t *download, upload_name_t student)
{
    for (upload_t *it = download->uploads; it < download->uploads + download->count; it++)
        if (upload_names_agree(&it->name, &student))
            it->name = upload_name_plain(path_name(it->path), false);
}

/* No two of PrairieLearn's submissions share a number, so email_3_lab_5_mm.c may be Autolab's. */
static bool contradict_prairielearn(const upload_t *a, const upload_t *b)
{
    if (a->name.layout != LAYOUT_PRAIRIELEARN)
        return false;
    if (b->name.layout != LAYOUT_PRAIRIELEARN)
        return b->name.layout == LAYOUT_AUTOLAB;
    return a->name.version == b->name.version &&
           (!upload_names_agree(&a->name, &b->name) || !text_equal(a->name.series, b->name.series));
}

static void dissolve_look_alikes(download_t *download)
{
    upload_t *end = download->uploads + download->count;
    bool is_autolab = false;

    for (upload_t *it = download->uploads; it < end; it++) {
        for (const upload_t *other = download->uploads; other < it; other++) {
            if (contradict_canvas(&it->name, &other->name))
                dissolve(download, it->name);
            if (contradict_prairielearn(it, other) || contradict_prairielearn(other, it))
                is_autolab = true;
        }
    }
    for (upload_t *it = download->uploads; it < end && is_autolab; it++)
        if (it->name.layout == LAYOUT_PRAIRIELEARN)
            it->name = upload_name_as(LAYOUT_AUTOLAB, path_name(it->path));
}

/* ---- The walk ---- */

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
    const char *folder = text_equal(shown, ".") ? walk->root : path_join(walk->root, shown);
    strings_t names = {0};

    if (text_equal(resolved(folder), walk->results))
        return fail("-o must be another folder than %s", folder);
    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *entry = path_join(shown, names.items[i]);

        if (is_somebodys(walk, path_join(walk->root, entry), &names))
            strings_add(entries, entry);
        else if (!text_equal(names.items[i], METADATA))
            strings_add(&walk->download->ignored, entry);
    }
    return true;
}

/* Sets *metadata to Gradescope's list of submitters, if the folder has one. */
static bool read_metadata(const walk_t *walk, const char *shown, char **metadata)
{
    char *path = path_join(walk->root, path_join(shown, METADATA));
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

/* Adds the uploads in it. `alone` says that the download has nobody outside this folder. */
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
    *download = (download_t){0};
    if (!read_folder(&(walk_t){download, folder, resolved(results), prefix}, ".", true))
        return false;
    if (download->count == 0)
        return fail("there are no submissions in %s", folder);
    dissolve_look_alikes(download);
    return true;
}

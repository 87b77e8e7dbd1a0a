/* Picks the one file of a student's that is graded, and says what that leaves out. */
#include "roster/graded_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "roster/contents.h"

enum { MOST_NAMED = 200 }; /* in one note, which must fit a spreadsheet's cell */

/* A C file of the student's. */
typedef struct {
    const upload_t *upload;
    char *path, *shown;
    char *name; /* as the student gave it, less any copy number */
    uint64_t copy;
    size_t depth;
    bool is_mm;
    bool is_rival; /* it could be the allocator, and is not just a helper */
} candidate_t;

typedef struct {
    candidate_t *items;
    size_t count;
    strings_t archives, unreadable; /* within the student's folders */
} candidates_t;

/* `below` is the file's path within a folder, or NULL if the upload is the file itself. */
static void add_candidate(candidates_t *all, const upload_t *upload, const char *below)
{
    candidate_t it = {.upload = upload};

    if (below) {
        it.path = path_join(upload->path, below);
        it.shown = *upload->shown ? path_join(upload->shown, below) : text_copy(below);
        it.name = text_copy(path_name(below));
        it.depth = text_occurrences(below, "/");
    } else {
        it.path = text_copy(upload->path);
        it.shown = text_copy(upload->shown);
        it.name = text_copy(upload->name.file);
    }
    it.is_mm = name_is_mm(it.name);
    it.copy = strip_copy_number(it.name);
    all->items = grow(all->items, all->count, sizeof it);
    all->items[all->count++] = it;
}

static void add_folder(candidates_t *all, const upload_t *upload)
{
    contents_t contents = folder_contents(upload->path);

    for (size_t i = 0; i < contents.c_files.count; i++)
        add_candidate(all, upload, contents.c_files.items[i]);
    for (size_t i = 0; i < contents.archives.count; i++)
        strings_addf(&all->archives, "%s/%s", upload->shown, contents.archives.items[i]);
    strings_add_all(&all->unreadable, &contents.unreadable);
    contents_free(&contents);
}

/* With no allocator in sight, the only name may still be one, or an unreadable file's. */
static void add_doubtful_names(const candidates_t *all, strings_t *names)
{
    bool one_name = true;

    for (size_t i = 0; i < all->count; i++) {
        SCOPED char *text = upload_read(all->items[i].path, NULL);

        if (!text)
            strings_add(names, all->items[i].name);
        if (!text_equal(all->items[i].name, all->items[0].name))
            one_name = false;
    }
    if (all->count && one_name)
        strings_add(names, all->items[0].name);
}

/* A rival is mm.c or an allocator, or has the name of one: a broken last version still counts. */
static void find_rivals(candidates_t *all)
{
    SCOPED_STRINGS strings_t names = {0};

    for (size_t i = 0; i < all->count; i++) {
        const candidate_t *it = &all->items[i];

        if (!strings_contain(&names, it->name) && (it->is_mm || reads_as_allocator(it->path)))
            strings_add(&names, it->name);
    }
    if (!names.count)
        add_doubtful_names(all, &names);
    for (size_t i = 0; i < all->count; i++)
        all->items[i].is_rival = strings_contain(&names, all->items[i].name);
}

/*
 * The latest upload, under any name; then mm.c; then the least deep; then the latest copy, unless
 * a folder that no platform made has the original.
 */
static bool is_preferred(const candidate_t *a, const candidate_t *b)
{
    if (a->upload->name.version != b->upload->name.version)
        return a->upload->name.version > b->upload->name.version;
    if (a->is_mm != b->is_mm)
        return a->is_mm;
    if (a->depth != b->depth)
        return a->depth < b->depth;
    if (a->upload->is_folder && !a->upload->name.layout && (!a->copy || !b->copy))
        return !a->copy && b->copy;
    return a->copy > b->copy;
}

/* Whether no later upload has the same name. */
static bool is_latest(const student_t *student, const upload_t *upload)
{
    SCOPED char *name = text_copy(upload->name.file);
    uint64_t copy = strip_copy_number(name), version = upload->name.version;

    for (size_t i = 0; i < student->upload_count; i++) {
        const upload_name_t *it = &student->uploads[i].name;
        SCOPED char *other = text_copy(it->file);
        uint64_t other_copy = strip_copy_number(other);
        bool is_later = it->version > version || (it->version == version && other_copy > copy);

        if (is_later && text_equal(other, name))
            return false;
    }
    return true;
}

bool is_helper(const student_t *student, const graded_file_t *graded, const upload_t *upload)
{
    const char *file = upload->name.file;

    if (!graded->upload || graded->upload->is_folder || upload == graded->upload)
        return false;
    if (!path_has_extension(file, ".c .h"))
        return false;
    return !name_is_mm(file) && is_latest(student, upload);
}

/* Adds one remark that lists the names after `label`, if there are any. */
static void add_list(strings_t *remarks, const char *label, const strings_t *names)
{
    SCOPED char *text = NULL;

    for (size_t i = 0; i < names->count && i < MOST_NAMED; i++)
        text_append(&text, "%s%s", i ? ", " : label, names->items[i]);
    if (names->count > MOST_NAMED)
        text_append(&text, " and %zu more", names->count - MOST_NAMED);
    if (text)
        strings_add(remarks, text);
}

static bool has_rival(const candidates_t *all, const upload_t *upload)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].upload == upload && all->items[i].is_rival)
            return true;
    return false;
}

/* Names every other allocator, every archive, and every upload that is not compiled. */
static void describe_the_rest(const student_t *student, const candidates_t *all,
                              const graded_file_t *graded, strings_t *remarks)
{
    SCOPED_STRINGS strings_t passed = {0};
    SCOPED_STRINGS strings_t helpers = {0};

    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].is_rival && !text_equal(all->items[i].path, graded->path))
            strings_add(&passed, all->items[i].shown);
    for (size_t i = 0; i < student->upload_count; i++) {
        const upload_t *it = &student->uploads[i];
        bool is_receipt = !it->is_folder && !*it->name.file;

        if (is_receipt || has_rival(all, it))
            continue;
        if (!is_helper(student, graded, it))
            strings_add(&passed, it->shown);
        else if (path_has_extension(it->name.file, ".c"))
            strings_add(&helpers, it->shown);
    }
    strings_add_all(&passed, &all->archives);
    add_list(remarks, "passed over: ", &passed);
    add_list(remarks, "taken as a helper: ", &helpers);
}

/* Says why this file counts, where that is not obvious. */
static void describe_best(const candidates_t *all, const candidate_t *best, strings_t *remarks)
{
    size_t rivals = 0;
    bool by_time = best->copy && best->upload->name.layout;

    for (size_t i = 0; i < all->count; i++) {
        if (!all->items[i].is_rival)
            continue;
        rivals++;
        if (all->items[i].upload->name.version < best->upload->name.version)
            by_time = true;
    }
    if (rivals > 1 && by_time)
        strings_addf(remarks, "the latest of %zu uploads counts", rivals);
    else if (rivals > 1)
        strings_addf(remarks, "of %zu candidate files, %s counts", rivals, best->shown);
    else if (!best->is_mm && best->upload->is_folder)
        strings_addf(remarks, "there is no mm.c, so %s counts", best->shown);
}

static void describe_absence(const student_t *student, const candidates_t *all, strings_t *remarks)
{
    SCOPED_STRINGS strings_t uploads = {0};
    SCOPED_STRINGS strings_t passed = {0};
    bool packed = all->archives.count > 0;

    for (size_t i = 0; i < student->upload_count; i++) {
        strings_add(&uploads, student->uploads[i].shown);
        if (!student->uploads[i].is_folder && name_is_archive(student->uploads[i].name.file))
            packed = true;
    }
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].upload->is_folder)
            strings_add(&passed, all->items[i].shown);
    strings_add_all(&passed, &all->archives);
    if (!all->unreadable.count)
        add_list(remarks, "there is no mm.c in ", &uploads);
    add_list(remarks, "passed over: ", &passed);
    if (packed)
        strings_add(remarks,
                    "only a .zip or a .tar of any kind is unpacked, and no archive within one");
}

static void candidates_free(candidates_t *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i].path);
        free(all->items[i].shown);
        free(all->items[i].name);
    }
    free(all->items);
    strings_free(&all->archives);
    strings_free(&all->unreadable);
}

graded_file_t find_graded_file(const student_t *student)
{
    SCOPED_STRINGS strings_t remarks = {0};
    candidates_t all = {0};
    const candidate_t *best = NULL;
    graded_file_t graded = {0};

    for (size_t i = 0; i < student->upload_count; i++) {
        const upload_t *upload = &student->uploads[i];

        if (upload->is_folder)
            add_folder(&all, upload);
        else if (is_students_c_file(upload->name.file))
            add_candidate(&all, upload, NULL);
    }
    find_rivals(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (!all.items[i].is_rival)
            continue;
        if (!best || is_preferred(&all.items[i], best))
            best = &all.items[i];
    }
    if (best) {
        graded.upload = best->upload;
        graded.path = text_copy(best->path);
        graded.shown = text_copy(best->shown);
        describe_best(&all, best, &remarks);
        describe_the_rest(student, &all, &graded, &remarks);
    } else {
        describe_absence(student, &all, &remarks);
    }
    add_list(&remarks, "", &all.unreadable);
    graded.note = strings_join(&remarks, "; ");
    graded.unseen = all.unreadable.count > 0;
    candidates_free(&all);
    return graded;
}

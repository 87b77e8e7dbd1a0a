#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/memory.h"
#include "course/roster.h"

enum { DEEPEST = 8, MAX_LOOSE_BYTES = 4 << 20 };

typedef struct {
    const upload_t *upload;
    char *path;
    bool is_mm; /* it is called mm.c, or is a numbered copy of that */
    unsigned depth;
    uint64_t copy;
} candidate_t;

typedef struct {
    candidate_t *items;
    size_t count;
} candidates_t;

static void consider(candidates_t *all, const upload_t *upload, const char *path, const char *name,
                     unsigned depth)
{
    SCOPED char *original = text_copy(name);
    uint64_t copy = strip_copy_number(original);

    if (!path_has_extension(name, ".c") || text_equal(name, "mdriver.c") ||
        text_equal(name, "memlib.c"))
        return;
    all->items = grow(all->items, all->count, sizeof *all->items);
    all->items[all->count++] =
        (candidate_t){upload, text_copy(path), strcasecmp(original, "mm.c") == 0, depth, copy};
}

/* Links to folders are not followed: one could lead to a classmate's. */
static void search(candidates_t *all, const upload_t *upload, const char *folder, unsigned depth)
{
    SCOPED_STRINGS strings_t names = {0};
    struct stat status;

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);

        if (names.items[i][0] == '.' || text_equal(names.items[i], "__MACOSX") ||
            lstat(path, &status) != 0)
            continue;
        if (!S_ISDIR(status.st_mode))
            consider(all, upload, path, names.items[i], depth);
        else if (depth < DEEPEST)
            search(all, upload, path, depth + 1);
    }
}

/* The latest upload; then the least deep; then the latest copy, unless a folder has mm.c itself. */
static bool is_preferred(const candidate_t *a, const candidate_t *b)
{
    if (a->is_mm != b->is_mm)
        return a->is_mm;
    if (a->upload->name.version != b->upload->name.version)
        return a->upload->name.version > b->upload->name.version;
    if (a->depth != b->depth)
        return a->depth < b->depth;
    if (a->upload->is_folder && !a->upload->name.layout && (!a->copy || !b->copy))
        return !a->copy && b->copy;
    return a->copy > b->copy;
}

static bool is_allocator(const char *path)
{
    SCOPED char *text = path_is_file(path) ? file_read(path, MAX_LOOSE_BYTES, NULL) : NULL;

    return text && strstr(text, "mm_init") && strstr(text, "sbrk");
}

/* Beside others, a file with another name is a rival only if it is an allocator. */
static void drop_helpers(candidates_t *all)
{
    size_t kept = 0;

    for (size_t i = 0; i < all->count; i++) {
        candidate_t it = all->items[i];

        if (!it.is_mm && all->count > 1 && !is_allocator(it.path)) {
            free(it.path);
            continue;
        }
        it.is_mm |= it.upload->name.version != 0; /* a later upload counts under any name */
        all->items[kept++] = it;
    }
    all->count = kept;
}

static const char *shown(const candidate_t *it)
{
    return it->path + (path_name(it->upload->path) - it->upload->path);
}

static char *describe_choice(const candidates_t *all, const candidate_t *best)
{
    size_t rivals = 0;

    for (const candidate_t *it = all->items; it < all->items + all->count; it++)
        rivals += it->is_mm == best->is_mm;
    if (rivals > 1 && best->upload->name.layout && (best->upload->name.version || best->copy))
        return text_format("the latest of %zu uploads counts", rivals);
    if (rivals > 1)
        return text_format("of %zu candidate files, %s counts", rivals, shown(best));
    return best->is_mm || !best->upload->is_folder
               ? NULL
               : text_format("there is no mm.c, so %s counts", shown(best));
}

static char *describe_absence(const student_t *student)
{
    char *note = text_copy("there is no mm.c");

    for (size_t i = 0; i < student->upload_count; i++)
        text_append(&note, "%s %s", i ? "," : " in", path_name(student->uploads[i].path));
    if (!student->uploads[0].is_folder)
        text_append(&note, "; an archive must be unpacked first");
    return note;
}

choice_t choose_file(const student_t *student)
{
    candidates_t all = {0};
    const candidate_t *best = NULL;

    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (it->is_folder)
            search(&all, it, it->path, 0);
        else
            consider(&all, it, it->path, it->name.file, 0);
    drop_helpers(&all);
    for (size_t i = 0; i < all.count; i++)
        if (!best || is_preferred(&all.items[i], best))
            best = &all.items[i];

    choice_t choice =
        best ? (choice_t){best->upload, text_copy(best->path), describe_choice(&all, best)}
             : (choice_t){.note = describe_absence(student)};

    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].path);
    free(all.items);
    return choice;
}

/* Whether no later upload has the same name. */
static bool is_latest(const student_t *student, const upload_t *upload, const char *name,
                      uint64_t copy)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        SCOPED char *other = text_copy(it->name.file);
        uint64_t other_copy = strip_copy_number(other), version = it->name.version;

        if (text_equal(other, name) &&
            (version != upload->name.version ? version > upload->name.version : other_copy > copy))
            return false;
    }
    return true;
}

bool gather_files(const student_t *student, const choice_t *choice, const char *folder)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        SCOPED char *name = text_copy(it->name.file);
        uint64_t copy = strip_copy_number(name);
        SCOPED char *path = path_join(folder, it == choice->upload ? "mm.c" : name);
        bool is_helper = (path_has_extension(name, ".c") || path_has_extension(name, ".h")) &&
                         strcasecmp(name, "mm.c") != 0 && is_latest(student, it, name, copy);

        if ((it == choice->upload || is_helper) && path_is_file(it->path) &&
            !file_copy(it->path, path))
            return false;
    }
    return true;
}

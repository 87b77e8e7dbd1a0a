/*
 * Which of a student's files is graded: mm.c, or else their only C file. Of several, one counts
 * only if it is known to outrank all the others. Otherwise the choice is left to the instructor.
 */
#include "grade/grade_private.h"

#include <assert.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { DEEPEST = 8, MOST_ARCHIVES = 8, MAX_UPLOAD_BYTES = 4 << 20 };

/* What a browser or an editor makes of a C file's name. */
#define DISGUISED_NAMES "*.[cC].txt [mM][mM]*.txt mm.cpp mm.cc mm"

typedef enum {
    KIND_MM,
    KIND_C,
    KIND_DISGUISED,
    KIND_ARCHIVE, /* that has not been opened */
    KIND_CLOSED,  /* an archive or a folder that cannot be */
    KIND_OTHER
} kind_t;

typedef struct {
    const upload_t *upload;
    kind_t kind;
    const char *path, *shown;
    const char *fence; /* the upload's folder, or an archive's; NULL if the file is the upload */
    copy_t copy;       /* by the name that the student gave it */
} file_t;

/* All that a student has handed in. */
typedef struct {
    const student_t *student;
    const char *scratch;
    bool confined, has_adapter;
    file_t *files;
    size_t count, archives_opened;
    choice_t choice;
} handed_in_t;

char *upload_read(const char *path, size_t *size)
{
    if (path_is_file(path))
        return file_read(path, MAX_UPLOAD_BYTES, size);
    fail("%s is not an ordinary file", path);
    return NULL;
}

/* ---- Listing the files ---- */

static kind_t kind_of(const char *name)
{
    if (name_is_c_file(name))
        return name_is_mm(name) ? KIND_MM : KIND_C;
    if (text_matches(name, DISGUISED_NAMES))
        return KIND_DISGUISED;
    return name_is_archive(name) ? KIND_ARCHIVE : KIND_OTHER;
}

static file_t *add_file(handed_in_t *search, file_t file, const char *name)
{
    file.kind = kind_of(name);
    file.copy = file.kind == KIND_OTHER ? (copy_t){name, 0} : copy_of(name);
    search->files = grow(search->files, search->count, sizeof file);
    search->files[search->count] = file;
    return &search->files[search->count++];
}

/* Records the last failure as the reason why that cannot be looked into. */
static void close_file(handed_in_t *search, file_t *file)
{
    file->kind = KIND_CLOSED;
    strings_addf(&search->choice.notes, "%s was not opened: %s", file->shown, fail_message());
}

/* A link counts as the file that it leads to, if that is the student's own. */
static bool is_own_file(const char *path, const char *fence)
{
    OWN_ARENA;
    char *real = path_real(path), *inside = path_real(fence);

    return real && inside && path_is_file(real) && path_is_within(real, inside);
}

/* Adds the files in it, or the folder itself as closed if it cannot be read. */
static void add_folder(handed_in_t *search, file_t folder, unsigned depth)
{
    strings_t paths = {0};
    struct stat status;

    if (!list_visible(folder.path, &paths)) {
        close_file(search, add_file(search, folder, ""));
        return;
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *shown = path_join(folder.shown, path_name(path));
        file_t entry = {folder.upload, .path = path, .shown = shown, .fence = folder.fence};

        if (lstat(path, &status) != 0) {
            fail_errno("cannot read the folder %s", folder.path);
            close_file(search, add_file(search, folder, ""));
            return;
        }
        if (S_ISDIR(status.st_mode) && depth < DEEPEST)
            add_folder(search, entry, depth + 1);
        else if (S_ISREG(status.st_mode) || is_own_file(path, folder.fence))
            add_file(search, entry, path_name(path));
    }
}

/* Adds the files of the archive at that index. */
static void open_archive(handed_in_t *search, size_t index)
{
    char *folder = text_format("%s/%zu", search->scratch, search->archives_opened++);
    file_t *archive = &search->files[index];
    unpacking_t outcome = UNPACK_REFUSED;

    if (search->archives_opened <= MOST_ARCHIVES)
        outcome = unpack(archive->path, folder, search->confined);
    else
        fail("only %d archives are", MOST_ARCHIVES);
    if (outcome == UNPACK_TROUBLE)
        search->choice.kind = CHOICE_TROUBLE;
    if (outcome != UNPACKED) {
        close_file(search, archive);
        return;
    }
    archive->kind = KIND_OTHER;
    add_folder(search, (file_t){archive->upload, .path = folder, archive->shown, folder}, 0);
}

/* Whether any of the files from `first` on is of that kind. */
static bool has_kind(const handed_in_t *search, size_t first, kind_t kind)
{
    for (size_t i = first; i < search->count; i++)
        if (search->files[i].kind == kind)
            return true;
    return false;
}

/* An archive beside an mm.c stays closed, unless it has the file that the instructor has named. */
static void add_files_of(handed_in_t *search, const upload_t *upload)
{
    const char *named = search->student->adjustment.file;
    file_t file = {upload, .path = upload->path, .shown = upload->shown};
    size_t first = search->count;

    if (upload->is_folder) {
        file.fence = upload->path;
        add_folder(search, file, 0);
    } else {
        add_file(search, file, upload->name.file);
    }
    while (first < search->count) { /* a round for each depth of archives within archives */
        bool has_mm = has_kind(search, first, KIND_MM);

        for (size_t end = search->count; first < end; first++) {
            bool is_named = named && path_is_within(named, search->files[first].shown);

            if (search->files[first].kind == KIND_ARCHIVE && (!has_mm || is_named))
                open_archive(search, first);
        }
    }
}

/* ---- Ranking them ---- */

static bool are_in_series(const upload_name_t *a, const upload_name_t *b)
{
    return !a->series || !b->series || text_equal(a->series, b->series);
}

/* Canvas numbers its files, not its attempts: of two that came together, either may be first. */
static bool is_later_attempt(const upload_name_t *a, const upload_name_t *b)
{
    if (a->layout == LAYOUT_CANVAS && a->lateness == b->lateness)
        return false;
    return are_in_series(a, b) && a->version > b->version;
}

/* Whether `a` was handed in after `b` and under its name. Moodle shows that by copy numbers. */
static bool is_later_copy(const upload_name_t *a, const upload_name_t *b)
{
    OWN_ARENA;
    copy_t copy = copy_of(a->file), other = copy_of(b->file);

    if (strcasecmp(copy.original, other.original) != 0 || !are_in_series(a, b))
        return false;
    if (a->version != b->version)
        return a->version > b->version;
    return a->layout == LAYOUT_MOODLE && copy.number > other.number;
}

/* Whether `a` is known to count rather than `b`. */
static bool outranks(const file_t *a, const file_t *b)
{
    OWN_ARENA;
    const upload_name_t *upload = &a->upload->name;
    char *folder = path_folder(a->shown), *other = path_folder(b->shown);
    bool is_mm_c = a->kind == KIND_MM && a->copy.number == 0;

    if (strcasecmp(a->copy.original, b->copy.original) != 0)
        return false;
    if (a->upload != b->upload)
        return is_later_attempt(upload, &b->upload->name) ||
               is_later_copy(upload, &b->upload->name);
    if (!text_equal(folder, other)) /* mm.c, over old/mm.c */
        return is_mm_c && path_is_within(other, folder);
    if (upload->layout == LAYOUT_MOODLE && a->upload->is_folder &&
        text_equal(folder, a->upload->shown))
        return a->copy.number > b->copy.number;
    return is_mm_c && b->copy.number > 0;
}

static bool have_same_text(const file_t *a, const file_t *b)
{
    OWN_ARENA;
    size_t size, other_size;
    char *text = upload_read(a->path, &size), *other = upload_read(b->path, &other_size);

    return text && other && size == other_size && memcmp(text, other, size) == 0;
}

/* Whether the student could have meant `other`, and not `best`. */
static bool is_rival(const file_t *other, const file_t *best)
{
    const upload_name_t *ours = &best->upload->name, *theirs = &other->upload->name;

    if (other == best || other->kind == KIND_OTHER || other->kind == KIND_ARCHIVE)
        return false;
    if (other->upload->is_too_late)
        return best->kind != KIND_MM && other->kind == KIND_MM;
    if (other->kind == best->kind)
        return !outranks(best, other) && !have_same_text(best, other);
    if (is_later_attempt(ours, theirs) && other->kind == KIND_CLOSED)
        return false;
    if (is_later_attempt(theirs, ours) ||
        (other->upload != best->upload && is_later_copy(theirs, ours)))
        return true;
    return best->kind != KIND_MM;
}

/* The mm.c, or else the C file, that no other outranks. NULL if there is neither. */
static const file_t *best_file(const handed_in_t *search)
{
    const file_t *best = NULL;

    for (const file_t *it = search->files; it < search->files + search->count; it++) {
        if (it->upload->is_too_late || it->kind > KIND_C)
            continue;
        if (!best || it->kind < best->kind || outranks(it, best))
            best = it;
    }
    return best;
}

/* ---- Saying what was chosen ---- */

/* Adds a note of the names, if there are any, after `label`. It fits a spreadsheet's cell. */
static void add_list(strings_t *notes, const char *label, const strings_t *names)
{
    enum { MOST_NAMED = 20 };
    char *text = NULL;

    for (size_t i = 0; i < names->count && i < MOST_NAMED; i++)
        text_append(&text, "%s%s", i ? ", " : label, names->items[i]);
    if (names->count > MOST_NAMED)
        text_append(&text, " and %zu more", names->count - MOST_NAMED);
    if (text)
        strings_add(notes, text);
}

bool is_helper(const student_t *student, const choice_t *choice, const upload_t *upload)
{
    const char *file = upload->name.file;

    if (choice->fence || upload == choice->upload || upload->is_too_late)
        return false;
    if (!path_has_extension(file, ".c .h") || name_is_mm(file))
        return false;
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (!it->is_too_late && is_later_copy(&it->name, &upload->name))
            return false;
    return true;
}

/* Names each other mm.c and each closed archive of its upload, and each other upload. */
static void note_the_rest(handed_in_t *search, const file_t *chosen)
{
    const student_t *student = search->student;
    choice_t *choice = &search->choice;
    strings_t passed = {0}, helpers = {0};

    for (const file_t *it = search->files; it < search->files + search->count; it++)
        if (it != chosen && it->upload == chosen->upload &&
            (it->kind == KIND_MM || it->kind == KIND_ARCHIVE))
            strings_add(&passed, it->shown);
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        bool is_receipt = !it->is_folder && !*it->name.file;

        if (it == chosen->upload || is_receipt)
            continue;
        if (it->is_too_late)
            strings_addf(&passed, "%s (late)", it->shown);
        else if (!is_helper(student, choice, it))
            strings_add(&passed, it->shown);
        else if (name_is_c_file(it->name.file))
            strings_add(&helpers, it->shown);
    }
    add_list(&choice->notes, "passed over: ", &passed);
    add_list(&choice->notes, "offered as a helper: ", &helpers);
}

static void take_file(handed_in_t *search, const file_t *file)
{
    choice_t *choice = &search->choice;

    choice->kind = CHOICE_MADE;
    choice->upload = file->upload;
    choice->path = file->path;
    choice->shown = file->shown;
    choice->fence = file->fence;
    note_the_rest(search, file);
}

/* Holds the choice between all that could be C. */
static void offer_all(handed_in_t *search)
{
    search->choice.kind = CHOICE_HELD;
    for (kind_t kind = KIND_MM; kind <= KIND_DISGUISED; kind++)
        for (const file_t *it = search->files; it < search->files + search->count; it++)
            if (it->kind == kind)
                strings_add(&search->choice.options, it->shown);
}

/* `named` is a file as the notes show it, or the end of that. */
static void take_named(handed_in_t *search, const char *named)
{
    char *ending = text_format("/%s", named);
    const file_t *found = NULL;
    size_t count = 0;

    for (const file_t *it = search->files; it < search->files + search->count; it++) {
        if (text_equal(it->shown, named)) {
            take_file(search, it);
            return;
        }
        if (text_ends(it->shown, ending) ||
            (!it->fence && text_equal(it->upload->name.file, named))) {
            found = it;
            count++;
        }
    }
    if (count == 1) {
        take_file(search, found);
        return;
    }
    strings_addf(&search->choice.notes,
                 "the adjustments name %s, and %zu of the files are called so", named, count);
    offer_all(search);
}

/* Says why, where there is no C file. */
static void take_none(handed_in_t *search)
{
    const student_t *student = search->student;
    choice_t *choice = &search->choice;
    strings_t uploads = {0};

    offer_all(search);
    if (choice->options.count) {
        add_list(&choice->notes,
                 search->has_adapter ? "what the adapter calls is defined in none of "
                                     : "there is no mm.c, but there is ",
                 &choice->options);
    } else if (has_kind(search, 0, KIND_CLOSED)) {
        choice->kind = CHOICE_UNREADABLE;
    } else {
        choice->kind = CHOICE_MISSING;
        for (size_t i = 0; i < student->upload_count; i++)
            strings_add(&uploads, student->uploads[i].shown);
        add_list(&choice->notes, "there is no mm.c in ", &uploads);
    }
}

/* Autolab names every upload alike, and a loose file of no platform's has its student's name. */
static bool has_name_of_its_own(const file_t *file)
{
    naming_t layout = file->upload->name.layout;

    return file->fence || (layout != LAYOUT_AUTOLAB && layout != LAYOUT_NONE);
}

/* Takes the best file, unless it has a rival. */
static void take_best(handed_in_t *search)
{
    const file_t *best = best_file(search);
    choice_t *choice = &search->choice;
    strings_t rivals = {0};

    if (!best) {
        take_none(search);
        return;
    }
    strings_add(&rivals, best->shown);
    strings_add(&choice->options, best->shown);
    for (const file_t *it = search->files; it < search->files + search->count; it++) {
        if (!is_rival(it, best))
            continue;
        strings_add(&rivals, it->shown);
        if (it->kind != KIND_CLOSED)
            strings_add(&choice->options, it->shown);
    }
    if (rivals.count > 1) {
        choice->kind = CHOICE_HELD;
        add_list(&choice->notes, "the allocator could be any of ", &rivals);
        return;
    }
    for (const file_t *it = search->files; it < search->files + search->count; it++)
        if (it != best && it->kind == KIND_MM && it->upload == best->upload &&
            !have_same_text(it, best))
            strings_add(&choice->options, it->shown);
    choice->is_only_c_file = best->kind != KIND_MM && has_name_of_its_own(best);
    if (best->kind != KIND_MM && best->fence)
        strings_addf(&choice->notes, "there is no mm.c, and %s is the only C file", best->shown);
    take_file(search, best);
}

/* Under an adapter, a C file is a candidate if it defines what that calls, whatever its name. */
static void keep_files_that_fit(handed_in_t *search, const char *path)
{
    adapter_t adapter;

    if (!adapter_open(&adapter, path)) {
        search->choice.kind = CHOICE_TROUBLE;
        strings_add(&search->choice.notes, fail_message());
        return;
    }
    for (file_t *it = search->files; it < search->files + search->count; it++) {
        size_t size;
        char *text = it->kind <= KIND_C ? upload_read(it->path, &size) : NULL;

        if (text)
            convert_utf16(&text, &size);
        if (text)
            it->kind = adapter_fits(&adapter, text) ? KIND_MM : KIND_DISGUISED;
    }
}

choice_t choose_file(const student_t *student, const char *scratch, const machine_t *machine)
{
    handed_in_t search = {.student = student,
                          .scratch = scratch,
                          .confined = machine->confined,
                          .has_adapter = machine->adapter != NULL};

    assert(student->upload_count > 0);
    for (size_t i = 0; i < student->upload_count; i++)
        add_files_of(&search, &student->uploads[i]);
    if (machine->adapter)
        keep_files_that_fit(&search, machine->adapter);
    if (search.choice.kind == CHOICE_TROUBLE)
        strings_add(&search.choice.notes, "no file was chosen");
    else if (student->adjustment.file)
        take_named(&search, student->adjustment.file);
    else
        take_best(&search);
    return search.choice;
}

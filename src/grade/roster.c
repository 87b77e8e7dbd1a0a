/* The students of a class. */
#include "grade/grade_private.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/base.h"

/* ---- From the download ---- */

/* Groups the uploads of a download into students. */

enum { LONGEST_FOLDER = 120 };

static bool is_taken(const roster_t *roster, const char *folder)
{
    for (size_t i = 0; i < roster->count; i++)
        if (strcasecmp(roster->students[i].folder, folder) == 0)
            return true;
    return path_has_extension(folder, ".csv .zip .rep"); /* as the results' own files have */
}

/* A name for a student's results that is safe on any system, and not yet taken. */
static char *folder_for(const roster_t *roster, const char *name, const char *id)
{
    char *stem = text_format("%.*s", LONGEST_FOLDER, name);

    if (*id && !text_ends(name, id))
        text_append(&stem, "_%.40s", id);
    else if (!*name)
        text_append(&stem, "_");
    for (char *at = text_defuse(stem); *at; at++)
        if (strchr("/\\:*?\"<>|\n\t", *at) || (at == stem && strchr(".-=+@ ", *at)))
            *at = '_';

    char *folder = text_copy(stem);

    for (int copy = 2; is_taken(roster, folder); copy++)
        folder = text_format("%s-%d", stem, copy);
    return folder;
}

/* With no upload. */
static student_t *roster_add(roster_t *roster, const char *name, const char *id)
{
    student_t student = {.name = text_copy(name),
                         .id = text_copy(id),
                         .folder = folder_for(roster, name, id),
                         .sender = NOBODY};

    roster->students = grow(roster->students, roster->count, sizeof student);
    roster->students[roster->count] = student;
    return &roster->students[roster->count++];
}

/* Adds the student if this is their first upload. */
static student_t *student_for(roster_t *roster, const upload_name_t *name)
{
    for (size_t i = 0; i < roster->count; i++)
        if (upload_names_agree(&roster->students[i].uploads[0].name, name))
            return &roster->students[i];
    return roster_add(roster, name->student, name->id);
}

/* And its student, if that is new. */
static void roster_add_upload(roster_t *roster, upload_t upload)
{
    student_t *student = student_for(roster, &upload.name);

    student->uploads = grow(student->uploads, student->upload_count, sizeof upload);
    student->uploads[student->upload_count++] = upload;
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
static void dissolve(download_t *download, const upload_t *sample)
{
    upload_name_t student = upload_name_parse(path_name(sample->path), false);

    for (upload_t *it = download->uploads; it < download->uploads + download->count; it++) {
        if (upload_names_agree(&it->name, &student))
            it->name = upload_name_plain(path_name(it->path), false);
    }
}

static void dissolve_look_alikes(download_t *download)
{
    for (size_t i = 0; i < download->count; i++)
        for (size_t k = 0; k < i; k++)
            if (contradict_canvas(&download->uploads[i].name, &download->uploads[k].name))
                dissolve(download, &download->uploads[i]);
}

/*
 * Both halves of Blackboard's Title_user may hold underscores. The title is what all the names
 * start with, up to an underscore, and so the id is the rest.
 */
static void find_blackboard_ids(roster_t *roster)
{
    student_t *end = roster->students + roster->count;
    const char *title = NULL;
    size_t length = SIZE_MAX;

    for (const student_t *it = roster->students; it < end; it++) {
        size_t shared = 0;

        if (it->uploads[0].name.layout != LAYOUT_BLACKBOARD)
            continue;
        if (!title)
            title = it->name;
        for (size_t i = 0; i < length && title[i] && title[i] == it->name[i]; i++)
            if (title[i] == '_')
                shared = i + 1;
        length = shared;
    }
    for (student_t *it = roster->students; length && it < end; it++) {
        if (it->uploads[0].name.layout == LAYOUT_BLACKBOARD)
            it->id = text_copy(it->name + length);
    }
}

static bool have_same_uploads(const student_t *a, const student_t *b)
{
    if (a->upload_count != b->upload_count)
        return false;
    for (size_t i = 0; i < a->upload_count; i++)
        if (!text_equal(a->uploads[i].path, b->uploads[i].path))
            return false;
    return true;
}

/* Gradescope lists each member of a group. Their upload is judged once, so that they get one grade.
 */
static void find_senders(roster_t *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        for (size_t k = 0; k < i && roster->students[i].sender == NOBODY; k++)
            if (have_same_uploads(&roster->students[i], &roster->students[k]))
                roster->students[i].sender = k;
}

bool roster_read(roster_t *roster, const char *folder, const char *results, const char *prefix)
{
    download_t download;
    bool read = download_read(&download, folder, results, prefix);

    *roster = (roster_t){.ignored = download.ignored, .wrappers = download.wrappers};
    dissolve_look_alikes(&download);
    for (size_t i = 0; i < download.count; i++)
        roster_add_upload(roster, download.uploads[i]);
    if (!read)
        return false;
    if (!roster->count)
        return fail("there are no submissions in %s", folder);
    find_blackboard_ids(roster);
    find_senders(roster);
    return true;
}

void roster_of_one(roster_t *roster, const char *folder)
{
    upload_t upload = {.path = text_copy(folder),
                       .shown = text_copy(path_name(folder)),
                       .is_folder = true,
                       .name = upload_name_plain("submission", true)};

    *roster = (roster_t){0};
    roster_add_upload(roster, upload);
}

static bool has_work_on_time(const student_t *student)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (it->name.lateness == ON_TIME &&
            (name_is_c_file(it->name.file) || name_is_archive(it->name.file)))
            return true;
    return false;
}

void roster_keep_on_time(roster_t *roster)
{
    for (student_t *it = roster->students; it < roster->students + roster->count; it++)
        if (has_work_on_time(it))
            for (size_t i = 0; i < it->upload_count; i++)
                it->uploads[i].is_too_late = it->uploads[i].name.lateness == LATE;
}

/* ---- From the sheet ---- */

/*
 * Who is who. Only a whole id, login, email or name is a match, and only if it is one person's. An
 * upload whose id and name lead to different people is neither's.
 */

/* What a file's name may have for a blank, or may have lost. */
#define BETWEEN_WORDS " ,.-_"
#define DROPPED "'\"&<>`|:/\\"

/* Without the guard that a spreadsheet adds to an id, and the zeros that it takes from a number. */
static const char *start_of_id(const char *id)
{
    id += strspn(id, "'");
    if (!id[strspn(id, "0123456789")])
        id += strspn(id, "0");
    return id;
}

static bool ids_agree(const char *a, const char *b)
{
    return *a && *b && strcasecmp(start_of_id(a), start_of_id(b)) == 0;
}

/* Moves past what is no letter. Returns whether that was a gap between words. */
static bool skip_gap(const char **name)
{
    size_t length = strspn(*name, BETWEEN_WORDS DROPPED);
    bool is_gap = strcspn(*name, BETWEEN_WORDS) < length;

    *name += length;
    return is_gap;
}

/* Whether both have the same letters and, `by_words`, the same gaps: Anna Lee is not Ann Alee. */
static bool spell_alike(const char *a, const char *b, bool by_words)
{
    for (size_t letters = 0;; letters++, a++, b++) {
        bool gaps_differ = skip_gap(&a) != skip_gap(&b);

        if (!*a || !*b)
            return !*a && !*b && letters > 0;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (by_words && gaps_differ && letters > 0)
            return false;
    }
}

/* Whether `other` is the name with its words from `turn` on put first. */
static bool is_turned(const char *name, const char *turn, const char *other, bool by_words)
{
    char turned[2 * BUFSIZ];

    snprintf(turned, sizeof turned, "%.*s %.*s", BUFSIZ - 1, turn, (int)(turn - name), name);
    return spell_alike(turned, other, by_words);
}

/* "Lee, Ann" is also Ann Lee. */
static bool has_name(const char *name, const char *other)
{
    const char *comma = strchr(name, ','), *other_comma = strchr(other, ',');

    if (comma && !other_comma && is_turned(name, comma, other, true))
        return true;
    if (other_comma && !comma && is_turned(other, other_comma, name, true))
        return true;
    return spell_alike(name, other, true);
}

/* Canvas writes Ann Lee as leeann. */
static bool has_canvas_name(const char *name, const char *other)
{
    for (const char *gap = strchr(name, ' '); gap; gap = strchr(gap + 1, ' '))
        if (is_turned(name, gap, other, false))
            return true;
    return spell_alike(name, other, false);
}

static bool has_alias(const person_t *person, const char *id)
{
    for (size_t i = 0; i < person->aliases.count; i++)
        if (ids_agree(person->aliases.items[i], id))
            return true;
    return false;
}

/* The people on a sheet who pass some test. */
typedef struct {
    const person_t *person; /* the last of them */
    size_t count;
    strings_t ids;
} found_t;

static void add_found(found_t *found, const person_t *person)
{
    found->person = person;
    found->count++;
    strings_add(&found->ids, person->id);
}

const person_t *match_person(const sheet_t *sheet, const char *id)
{
    found_t exact = {0}, loose = {0};

    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        if (text_equal(it->id, id) || strings_contain(&it->aliases, id))
            add_found(&exact, it);
        if (ids_agree(it->id, id) || has_alias(it, id))
            add_found(&loose, it);
    }
    if (exact.count == 1)
        return exact.person;
    return loose.count == 1 ? loose.person : NULL;
}

/*
 * A group's folder has the group's number, which may be some participant's too. So the name must be
 * theirs as well: alone, after "Group-" as older versions have it, or as blind marking hides it.
 */
static bool is_participants(const person_t *person, const char *name)
{
    const char *identifier = csv_cell(person->row, 0);
    char *word = text_part(identifier, strcspn(identifier, "0123456789"));

    for (const char *rest = name; rest; rest = strchr(rest + 1, '-'))
        if (!*rest || spell_alike(person->name, rest, false) || spell_alike(word, rest, false))
            return *rest != '\0';
    return false;
}

static bool is_own_platform(const sheet_t *sheet, naming_t layout)
{
    return (layout == LAYOUT_CANVAS && sheet->kind == SHEET_CANVAS) ||
           (layout == LAYOUT_MOODLE && sheet->kind == SHEET_MOODLE);
}

static bool bears_name(const person_t *person, const student_t *student)
{
    if (student->uploads[0].name.layout == LAYOUT_CANVAS)
        return has_canvas_name(person->name, student->name);
    return has_name(person->name, student->name);
}

static bool matches_by_name(const sheet_t *sheet, const person_t *person, const student_t *student)
{
    return !is_own_platform(sheet, student->uploads[0].name.layout) && bears_name(person, student);
}

/* A platform's own number means nothing elsewhere, though a list may have been made from Canvas's.
 */
static bool matches_by_id(const sheet_t *sheet, const person_t *person, const student_t *student)
{
    const upload_name_t *upload = &student->uploads[0].name;

    if (is_own_platform(sheet, upload->layout))
        return ids_agree(person->id, student->id) &&
               (!sheet->may_have_groups || is_participants(person, student->name));
    if (upload->layout == LAYOUT_CANVAS)
        return sheet->kind == SHEET_PLAIN && ids_agree(person->id, student->id);
    if (upload->id_is_personal && has_alias(person, student->id))
        return true;
    if (upload->layout != LAYOUT_NONE)
        return false;
    return has_alias(person, student->name) ||
           (sheet->kind == SHEET_CANVAS && ids_agree(person->id, student->name));
}

/* Whether the number may be another than the person's, so that the name must bear it out. */
static bool id_needs_name(const sheet_t *sheet, const upload_name_t *upload, const person_t *person)
{
    if (upload->layout != LAYOUT_CANVAS)
        return false;
    if (sheet->kind == SHEET_PLAIN)
        return *person->name != '\0';
    return name_matches(upload->file,
                        "^[0-9]+_"); /* of three numbers, the first may be a group's */
}

/* Of ids that differ only in case or in leading zeros, the one that is spelled the same. */
static found_t find_by_id(const sheet_t *sheet, const student_t *student)
{
    found_t exact = {0}, all = {0};

    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        if (!matches_by_id(sheet, it, student))
            continue;
        add_found(&all, it);
        if (strings_contain(&it->aliases, *student->id ? student->id : student->name))
            add_found(&exact, it);
    }
    return exact.count == 1 && sheet->kind == SHEET_PLAIN ? exact : all;
}

/*
 * The one person whose upload this is. If there is none, it says why in the student's doubt. Where
 * other uploads have the sheet's ids, one with an unknown id is not matched by its name alone.
 */
static const person_t *person_of(const sheet_t *sheet, student_t *student, bool sheet_has_their_ids)
{
    const upload_name_t *upload = &student->uploads[0].name;
    found_t by_id = find_by_id(sheet, student), by_name = {0};

    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++)
        if (matches_by_name(sheet, it, student))
            add_found(&by_name, it);

    found_t found = by_id.count ? by_id : by_name;

    if (found.count == 0) {
        student->doubt = text_copy("it matches nobody on the roster");
    } else if (found.count > 1) {
        student->doubt = text_format("it could be from any of %s", strings_join(&found.ids, ", "));
    } else if (by_id.count == 0) {
        if (upload->id_is_personal && sheet_has_their_ids)
            student->doubt = text_format("it has the name of %s, but another id", found.person->id);
    } else if (by_name.count || id_needs_name(sheet, upload, found.person)) {
        if (!bears_name(found.person, student))
            student->doubt =
                text_format("it has the id of %s, but not that name", found.person->name);
    }
    return student->doubt ? NULL : found.person;
}

/* For each person on the sheet: which uploads are said to be theirs. */
typedef struct {
    size_t student, count;
    bool is_settled; /* by the instructor, so that no other claim counts */
} claim_t;

static void add_claim(claim_t *claim, size_t student, bool is_settled)
{
    if (is_settled && !claim->is_settled)
        *claim = (claim_t){.is_settled = true};
    if (claim->is_settled == is_settled) {
        claim->student = student;
        claim->count++;
    }
}

/* Adds the members of the group that the upload is named after. Returns whether there is one. */
static bool find_members(const sheet_t *sheet, student_t *student, bool *is_member)
{
    const char *group = NULL;

    if (!is_own_platform(sheet, student->uploads[0].name.layout))
        return false;
    for (size_t i = 0; i < sheet->count; i++) {
        const person_t *person = &sheet->people[i];

        is_member[i] = person->group && spell_alike(person->group, student->name, true);
        if (is_member[i] && group && !text_equal(group, person->group) && !student->doubt)
            student->doubt = text_format("it could be from '%s' or '%s'", group, person->group);
        if (is_member[i])
            group = person->group;
    }
    return group != NULL;
}

/* Claims the people whom the instructor has named, the members of a group, or one person. */
static void add_claims(const sheet_t *sheet, student_t *student, size_t index, claim_t *claims,
                       bool sheet_has_their_ids)
{
    const strings_t *ids = &student->adjustment.ids;
    bool *is_member = allocate(sheet->count, sizeof *is_member);

    if (ids->count) {
        for (size_t i = 0; i < ids->count; i++)
            is_member[match_person(sheet, ids->items[i]) - sheet->people] = true;
        student->is_group = ids->count > 1;
    } else if (find_members(sheet, student, is_member)) {
        student->is_group = true;
    } else {
        const person_t *person = person_of(sheet, student, sheet_has_their_ids);

        if (person)
            is_member[person - sheet->people] = true;
    }
    for (size_t i = 0; i < sheet->count && !student->doubt; i++)
        if (is_member[i])
            add_claim(&claims[i], index, ids->count > 0);
    if (!student->doubt && !student->is_group) /* until the claims have been counted */
        for (size_t i = 0; i < sheet->count; i++)
            if (is_member[i])
                student->person = &sheet->people[i];
}

/* Takes the person from an upload that is not the only one to claim them. */
static void check_claim(student_t *student, size_t index, const claim_t *claim)
{
    const person_t *person = student->person;

    if (claim->count == 1 && claim->student == index) {
        if (*person->name)
            student->name = text_copy(person->name);
        return;
    }
    student->person = NULL;
    if (claim->count > 1 && (!claim->is_settled || student->adjustment.ids.count))
        student->doubt =
            text_format("it is one of %zu uploads for %s; settle only the one that counts",
                        claim->count, person->id);
}

void match_to_sheet(roster_t *roster, const sheet_t *sheet)
{
    claim_t *claims = allocate(sheet->count, sizeof *claims);
    size_t uploaded = roster->count;
    bool sheet_has_their_ids = false;

    for (const student_t *it = roster->students; it < roster->students + uploaded; it++)
        if (!sheet_has_their_ids && it->uploads[0].name.id_is_personal)
            sheet_has_their_ids = find_by_id(sheet, it).count > 0;
    for (size_t i = 0; i < uploaded; i++)
        add_claims(sheet, &roster->students[i], i, claims, sheet_has_their_ids);
    for (size_t i = 0; i < uploaded; i++)
        if (roster->students[i].person)
            check_claim(&roster->students[i], i,
                        &claims[roster->students[i].person - sheet->people]);
    for (size_t i = 0; i < sheet->count; i++) {
        const person_t *person = &sheet->people[i];
        student_t *claimant = &roster->students[claims[i].student];
        size_t sender = claimant->sender == NOBODY ? claims[i].student : claimant->sender;

        if (claimant->person == person)
            continue;
        if (claims[i].count > 1 && claimant->is_group && !claimant->doubt)
            claimant->doubt =
                text_format("it is one of %zu uploads for %s; settle only the one that counts",
                            claims[i].count, person->id);

        student_t *added = roster_add(roster, person->name, person->id);

        added->person = person;
        if (claims[i].count == 1)
            added->sender = sender;
    }
}

size_t student_of(const roster_t *roster, const person_t *person)
{
    size_t index = 0;

    while (roster->students[index].person != person)
        index++;
    assert(index < roster->count);
    return index;
}

static bool answers_to(const student_t *student, const char *word, bool by_name)
{
    const person_t *person = student->person;

    if (by_name)
        return has_name(student->name, word) ||
               (student->upload_count && has_name(student->uploads[0].name.student, word));
    if (ids_agree(student->id, word))
        return true;
    return person && (ids_agree(person->id, word) || has_alias(person, word));
}

bool match_student(const roster_t *roster, const char *word, size_t *index)
{
    for (*index = 0; *index < roster->count; ++*index)
        if (text_equal(roster->students[*index].folder, word))
            return true;
    for (int by_name = 0; by_name <= 1; by_name++) {
        strings_t folders = {0};

        for (size_t i = 0; i < roster->count; i++) {
            if (answers_to(&roster->students[i], word, by_name)) {
                strings_add(&folders, roster->students[i].folder);
                *index = i;
            }
        }

        char *list = strings_join(&folders, ", ");

        if (list)
            return folders.count == 1 ||
                   fail("'%s' could be any of %s; give one of those", word, list);
    }
    return fail("'%s' matches nobody; give a folder, an id or a name from the gradebook", word);
}

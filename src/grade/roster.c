/* The students of a class: first those who have uploads, and then everyone on the sheet. */
#include "grade/grade_private.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* ---- From the download ---- */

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

    size_t length = strlen(stem);

    for (int copy = 2; is_taken(roster, stem); copy++) {
        stem[length] = '\0';
        text_append(&stem, "-%d", copy);
    }
    return stem;
}

/* Adds a student who has no upload yet. */
static student_t *roster_add(roster_t *roster, const char *name, const char *id)
{
    student_t student = {
        .name = name, .id = id, .folder = folder_for(roster, name, id), .sender = NOBODY};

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

static void roster_add_upload(roster_t *roster, upload_t upload)
{
    student_t *student = student_for(roster, &upload.name);

    student->uploads = grow(student->uploads, student->upload_count, sizeof upload);
    student->uploads[student->upload_count++] = upload;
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
    for (student_t *it = roster->students; length && it < end; it++)
        if (it->uploads[0].name.layout == LAYOUT_BLACKBOARD)
            it->id = it->name + length;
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

/* Gradescope lists each member of a group. Their upload is judged once, for one grade. */
static void find_senders(roster_t *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        for (size_t k = 0; k < i && roster->students[i].sender == NOBODY; k++)
            if (have_same_uploads(&roster->students[i], &roster->students[k]))
                roster->students[i].sender = k;
}

roster_t roster_of(const download_t *download)
{
    roster_t roster = {0};

    assert(download->count > 0);
    for (size_t i = 0; i < download->count; i++)
        roster_add_upload(&roster, download->uploads[i]);
    find_blackboard_ids(&roster);
    find_senders(&roster);
    return roster;
}

roster_t roster_of_one(const char *folder)
{
    upload_t upload = {.path = folder,
                       .shown = path_name(folder),
                       .is_folder = true,
                       .name = upload_name_plain("submission", true)};

    return roster_of(&(download_t){.uploads = &upload, .count = 1});
}

size_t sender_of(const roster_t *roster, size_t index)
{
    assert(index < roster->count);
    return roster->students[index].sender == NOBODY ? index : roster->students[index].sender;
}

static bool has_work_on_time(const student_t *student)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (it->name.lateness == ON_TIME && name_is_work(it->name.file))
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
    strings_t ids;
} found_t;

static void add_found(found_t *found, const person_t *person)
{
    found->person = person;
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
    if (exact.ids.count == 1)
        return exact.person;
    return loose.ids.count == 1 ? loose.person : NULL;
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

/* Whether the platform has put the same number of its own in the sheet and on the uploads. */
static bool is_own_platform(const sheet_t *sheet, const student_t *student)
{
    naming_t layout = student->uploads[0].name.layout;

    return layout == sheet->platform && (layout == LAYOUT_CANVAS || layout == LAYOUT_MOODLE);
}

static bool bears_name(const person_t *person, const student_t *student)
{
    naming_t layout = student->uploads[0].name.layout;

    if (layout == LAYOUT_CANVAS)
        return has_canvas_name(person->name, student->name);

    /* Some of Brightspace's sites put the username first. */
    for (size_t i = 0; i < person->aliases.count && layout == LAYOUT_BRIGHTSPACE; i++) {
        size_t length = strlen(person->aliases.items[i]);

        if (strncasecmp(student->name, person->aliases.items[i], length) == 0 &&
            student->name[length] == ' ' && has_name(person->name, student->name + length))
            return true;
    }
    return has_name(person->name, student->name);
}

/* Whether Blackboard's Title_user starts with that title. */
static bool has_title(const char *name, const char *title)
{
    for (const char *gap = strchr(name, '_'); gap; gap = strchr(gap + 1, '_'))
        if (spell_alike(title, text_part(name, (size_t)(gap - name)), false))
            return true;
    return false;
}

bool roster_suits_sheet(const roster_t *roster, const sheet_t *sheet)
{
    for (const student_t *it = roster->students; it < roster->students + roster->count; it++) {
        if (!it->upload_count || it->uploads[0].name.layout != LAYOUT_BLACKBOARD)
            continue;

        const char *name = it->uploads[0].name.student;

        for (size_t i = 0; i < sheet->other_titles.count; i++)
            if (has_title(name, sheet->other_titles.items[i]) && !has_title(name, sheet->title))
                return fail("this download is of '%s', but --roster-column names '%s'",
                            sheet->other_titles.items[i], sheet->title);
    }
    return true;
}

/*
 * In Blackboard's Title_user, the sheet's title says where the user starts. Without it, that is at
 * the student's id, or at any underscore before: all the users in a download may start alike.
 */
static bool has_blackboard_id(const sheet_t *sheet, const person_t *person,
                              const student_t *student)
{
    const char *name = student->uploads[0].name.student;
    char title[BUFSIZ];
    bool fits = false;

    for (const char *gap = strchr(name, '_'); gap; gap = strchr(gap + 1, '_')) {
        snprintf(title, sizeof title, "%.*s", (int)(gap - name), name);
        if (sheet->title && spell_alike(sheet->title, title, false))
            return has_alias(person, gap + 1);
        if (strlen(gap + 1) >= strlen(student->id) && has_alias(person, gap + 1))
            fits = true;
    }
    return fits;
}

/* PrairieLearn puts a group's name, which has no underscore, in place of a student's two ids. */
static bool is_prairielearn_group(const sheet_t *sheet, const person_t *person, const char *name)
{
    return sheet->platform == LAYOUT_PRAIRIELEARN && text_starts(name, person->id) &&
           name_matches(name + strlen(person->id), "^_.+_[0-9]+_.");
}

/* A platform's own number means nothing elsewhere, though a list may be made from Canvas's. */
static bool matches_by_id(const sheet_t *sheet, const person_t *person, const student_t *student)
{
    const upload_name_t *upload = &student->uploads[0].name;

    if (is_own_platform(sheet, student))
        return ids_agree(person->id, student->id) &&
               (!sheet->may_have_groups || is_participants(person, student->name));
    if (upload->layout == LAYOUT_CANVAS)
        return sheet->platform == LAYOUT_NONE && ids_agree(person->id, student->id);
    if (upload->layout == LAYOUT_BLACKBOARD)
        return has_blackboard_id(sheet, person, student);
    if (upload->id_is_personal && has_alias(person, student->id))
        return true;
    if (upload->layout != LAYOUT_NONE)
        return false;
    return has_alias(person, student->name) ||
           is_prairielearn_group(sheet, person, student->name) ||
           (sheet->platform == LAYOUT_CANVAS && ids_agree(person->id, student->name));
}

/* Whether the number may be another than the person's, so that the name must bear it out. */
static bool id_needs_name(const sheet_t *sheet, const upload_name_t *upload, const person_t *person)
{
    if (upload->layout != LAYOUT_CANVAS)
        return false;
    if (sheet->platform == LAYOUT_NONE)
        return *person->name != '\0';
    return name_matches(upload->file, "^[0-9]+_"); /* of three, the first may be a group's */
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
    bool is_spelt_out =
        sheet->platform == LAYOUT_NONE && student->uploads[0].name.layout != LAYOUT_BLACKBOARD;

    return exact.ids.count == 1 && is_spelt_out ? exact : all;
}

/* On its own platform's sheet, an upload goes by its number alone. */
static found_t find_by_name(const sheet_t *sheet, const student_t *student)
{
    found_t found = {0};

    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++)
        if (!is_own_platform(sheet, student) && bears_name(it, student))
            add_found(&found, it);
    return found;
}

/*
 * Sets the one person whose upload this is, or else the doubt. Where other uploads have the sheet's
 * ids, one with an unknown id is not matched by its name alone.
 */
static void find_person(const sheet_t *sheet, student_t *student, bool sheet_has_their_ids)
{
    const upload_name_t *upload = &student->uploads[0].name;
    found_t by_id = find_by_id(sheet, student), by_name = find_by_name(sheet, student);
    found_t found = by_id.person ? by_id : by_name;

    if (!found.person)
        student->doubt = "it matches nobody on the roster";
    else if (found.ids.count > 1)
        student->doubt = text_format("it could be from any of %s", strings_join(&found.ids, ", "));
    else if (!by_id.person && upload->id_is_personal && sheet_has_their_ids)
        student->doubt = text_format("it has the name of %s, but another id", found.person->id);
    else if ((by_name.person || id_needs_name(sheet, upload, found.person)) &&
             !bears_name(found.person, student))
        student->doubt = text_format("it has the id of %s, but not that name", found.person->name);
    else
        student->person = found.person;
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

static bool is_member(const person_t *person, const student_t *group)
{
    return person->group && spell_alike(person->group, group->name, true);
}

/* Finds out whether the upload is named after a group. If it could be two, that is its doubt. */
static void find_group(const sheet_t *sheet, student_t *student)
{
    const char *group = NULL;

    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        if (!is_own_platform(sheet, student) || !is_member(it, student))
            continue;
        if (group && !text_equal(group, it->group) && !student->doubt)
            student->doubt = text_format("it could be from '%s' or '%s'", group, it->group);
        group = it->group;
    }
    student->is_group = group != NULL;
}

/* Claims the people whom the instructor has named, the members of a group, or one person. */
static void add_claims(const sheet_t *sheet, student_t *student, size_t index, claim_t *claims,
                       bool sheet_has_their_ids)
{
    const strings_t *ids = &student->adjustment.ids;

    if (ids->count) {
        student->is_group = ids->count > 1;
        if (!student->is_group)
            student->person = match_person(sheet, ids->items[0]);
        for (size_t i = 0; i < ids->count; i++)
            add_claim(&claims[match_person(sheet, ids->items[i]) - sheet->people], index, true);
        return;
    }
    find_group(sheet, student);
    if (!student->is_group)
        find_person(sheet, student, sheet_has_their_ids);
    for (size_t i = 0; i < sheet->count && !student->doubt; i++)
        if (student->person == &sheet->people[i] ||
            (student->is_group && is_member(&sheet->people[i], student)))
            add_claim(&claims[i], index, false);
}

static void doubt_as_rival(student_t *student, const claim_t *claim, const person_t *person)
{
    student->doubt = text_format("it is one of %zu uploads for %s; settle only the one that counts",
                                 claim->count, person->id);
}

/* Takes the person from an upload that is not the only one to claim them. */
static void check_claim(student_t *student, size_t index, const claim_t *claim)
{
    const person_t *person = student->person;

    if (claim->count == 1 && claim->student == index) {
        if (*person->name)
            student->name = person->name;
        return;
    }
    student->person = NULL;
    if (claim->count > 1 && (!claim->is_settled || student->adjustment.ids.count))
        doubt_as_rival(student, claim, person);
}

/* Adds a row for a person who has none yet: a member of a group, or one who has no upload. */
static void add_row_for(roster_t *roster, const person_t *person, const claim_t *claim)
{
    student_t *claimant = &roster->students[claim->student];

    if (claimant->person == person)
        return;
    if (claim->count > 1 && claimant->is_group && !claimant->doubt)
        doubt_as_rival(claimant, claim, person);

    student_t *added = roster_add(roster, person->name, person->id);

    added->person = person;
    if (claim->count == 1)
        added->sender = sender_of(roster, claim->student);
}

void match_to_sheet(roster_t *roster, const sheet_t *sheet)
{
    claim_t *claims = allocate(sheet->count, sizeof *claims);
    size_t uploaded = roster->count;
    bool sheet_has_their_ids = false;

    assert(uploaded > 0 &&
           roster->students[uploaded - 1].upload_count > 0); /* so it is done once */
    for (const student_t *it = roster->students; it < roster->students + uploaded; it++)
        if (!sheet_has_their_ids && it->uploads[0].name.id_is_personal)
            sheet_has_their_ids = find_by_id(sheet, it).person != NULL;
    for (size_t i = 0; i < uploaded; i++)
        add_claims(sheet, &roster->students[i], i, claims, sheet_has_their_ids);
    for (size_t i = 0; i < uploaded; i++) {
        student_t *student = &roster->students[i];

        if (student->person)
            check_claim(student, i, &claims[student->person - sheet->people]);
    }
    for (size_t i = 0; i < sheet->count; i++)
        add_row_for(roster, &sheet->people[i], &claims[i]);
}

size_t student_of(const roster_t *roster, const person_t *person)
{
    size_t index = 0;

    while (index < roster->count && roster->students[index].person != person)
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
        if (folders.count == 1)
            return true;
        if (folders.count > 1)
            return fail("'%s' could be any of %s; give one of those", word,
                        strings_join(&folders, ", "));
    }
    return fail("'%s' matches nobody; give a folder, an id or a name from the gradebook", word);
}

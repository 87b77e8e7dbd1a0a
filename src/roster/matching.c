/* An id is tried before a name, and a match that is not the only one is none. */
#include "roster/matching.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

/* Without what a spreadsheet adds to an id or takes from it: a guard, blanks and leading zeros. */
static const char *start_of_id(const char *id)
{
    id += strspn(id, "' ");
    if (!id[strspn(id, "0123456789 ")])
        id += strspn(id, "0");
    return id;
}

static size_t length_of_id(const char *id, bool with_domain)
{
    size_t length = with_domain ? strlen(id) : strcspn(id, "@");

    while (length > 0 && id[length - 1] == ' ')
        length--;
    return length;
}

/* A login also stands for the email that starts with it. */
static bool ids_agree(const char *a, const char *b)
{
    bool are_emails = strchr(a, '@') && strchr(b, '@');

    a = start_of_id(a);
    b = start_of_id(b);

    size_t length = length_of_id(a, are_emails);

    return length > 0 && length == length_of_id(b, are_emails) && strncasecmp(a, b, length) == 0;
}

/* By their letters alone, since Canvas writes "Lee, Ann" as leeann. */
static bool names_agree(const char *a, const char *b)
{
    size_t letters = 0;

    for (;; a++, b++, letters++) {
        a += strspn(a, " ,.'-_");
        b += strspn(b, " ,.'-_");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b && letters > 0;
    }
}

static bool has_alias(const person_t *person, const char *id)
{
    for (size_t i = 0; i < person->aliases.count; i++)
        if (ids_agree(person->aliases.items[i], id))
            return true;
    return false;
}

/* Moodle's numbers hold within one assignment, and mean nothing anywhere else. */
static bool has_id(const sheet_t *sheet, const person_t *person, const char *id)
{
    return has_alias(person, id) || (sheet->kind != SHEET_MOODLE && ids_agree(person->id, id));
}

typedef enum { BY_ID, BY_ENDING, BY_NAME, WAYS } way_t;

static bool is_upload_of(const sheet_t *sheet, const person_t *person, const student_t *student,
                         way_t way)
{
    naming_t layout = student->uploads[0].name.layout;
    const char *dash = strchr(student->name, '-');

    if ((layout == LAYOUT_CANVAS && sheet->kind == SHEET_CANVAS) ||
        (layout == LAYOUT_MOODLE && sheet->kind == SHEET_MOODLE))
        return way == BY_ID && ids_agree(person->id, student->id);
    if (way == BY_NAME)
        return names_agree(person->name, student->name);
    if (way == BY_ID)
        return layout != LAYOUT_MOODLE &&
               has_id(sheet, person, layout ? student->id : student->name);
    for (; dash && !layout; dash = strchr(dash + 1, '-')) /* a clone, named assignment-login */
        if (has_id(sheet, person, dash + 1))
            return true;
    return false;
}

static const person_t *person_of(const sheet_t *sheet, const student_t *student)
{
    for (way_t way = 0; way < WAYS; way++) {
        const person_t *found = NULL;

        for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
            if (!is_upload_of(sheet, it, student, way))
                continue;
            if (found)
                return NULL;
            found = it;
        }
        if (found)
            return found;
    }
    return NULL;
}

void match_to_sheet(roster_t *roster, const sheet_t *sheet, strings_t *unmatched)
{
    size_t *claims = allocate(sheet->count, sizeof *claims), uploaded = roster->count;

    for (student_t *it = roster->students; it < roster->students + uploaded; it++) {
        it->person = person_of(sheet, it);
        if (it->person)
            claims[it->person - sheet->people]++;
    }
    for (student_t *it = roster->students; it < roster->students + uploaded; it++) {
        if (!it->person) {
            strings_add(unmatched, it->folder);
        } else if (claims[it->person - sheet->people] > 1) {
            strings_addf(unmatched, "%s (one of several for %s)", it->folder, it->person->id);
            it->person = NULL;
        } else if (*it->person->name) {
            free(it->name);
            it->name = text_copy(it->person->name);
        }
    }
    for (size_t i = 0; i < sheet->count; i++)
        if (claims[i] != 1)
            roster_add(roster, sheet->people[i].name, sheet->people[i].id)->person =
                &sheet->people[i];
    free(claims);
}

static bool answers_to(const student_t *student, const char *word, way_t way)
{
    const person_t *person = student->person;

    if (way == BY_NAME)
        return names_agree(student->name, word) ||
               (student->upload_count && names_agree(student->uploads[0].name.student, word));
    if (way == BY_ID && ids_agree(student->id, word))
        return true;
    return way == BY_ID && person && (ids_agree(person->id, word) || has_alias(person, word));
}

bool match_student(const roster_t *roster, const char *word, size_t *index)
{
    for (*index = 0; *index < roster->count; ++*index)
        if (text_equal(roster->students[*index].folder, word))
            return true;
    for (way_t way = 0; way < WAYS; way++) {
        SCOPED_STRINGS strings_t folders = {0};

        for (size_t i = 0; i < roster->count; i++) {
            if (answers_to(&roster->students[i], word, way)) {
                strings_add(&folders, roster->students[i].folder);
                *index = i;
            }
        }

        SCOPED char *list = strings_join(&folders, ", ");

        if (list)
            return folders.count == 1 ||
                   fail("'%s' could be any of %s; give one of those", word, list);
    }
    return fail("'%s' matches nobody; give a folder, an id or a name from the gradebook", word);
}

size_t match_id(const roster_t *roster, const sheet_t *sheet, const char *id)
{
    size_t found = NOBODY_FOUND;

    for (size_t i = 0; i < roster->count; i++) {
        if (!roster->students[i].person || !has_id(sheet, roster->students[i].person, id))
            continue;
        if (found != NOBODY_FOUND)
            return NOBODY_FOUND;
        found = i;
    }
    return found;
}

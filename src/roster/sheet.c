/*
 *     Canvas   Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Malloc Lab (77),Current Score
 *     Moodle   Identifier,Full name,Email address,Status,Grade,Maximum grade,...
 *     plain    id,name
 */
#include "roster/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "roster/names.h"

#define ASSIGNMENT " \\([0-9]+\\) *$" /* how Canvas's title of one ends */
#define ID_HEADING "^ *(.*[ _-])?(s?id|netid|number|login|user(name)?|e-?mail( address)?) *$"
#define NAME_HEADING "^ *(.*[ _-])?(name|student|(first|last|sur)name) *$"

static char *trimmed(const char *text)
{
    SCOPED char *copy = text_copy(text);

    return text_copy(text_trim(copy));
}

static person_t *add_person(sheet_t *sheet, size_t row, const char *name, const char *id)
{
    sheet->people = grow(sheet->people, sheet->count, sizeof *sheet->people);
    sheet->people[sheet->count] = (person_t){.row = row, .name = trimmed(name), .id = trimmed(id)};
    return &sheet->people[sheet->count++];
}

/* From each column before `end` that is headed as an id, or holds an email. */
static void add_aliases(person_t *person, const sheet_t *sheet, const bool *is_id, size_t end)
{
    const csv_row_t *row = &sheet->csv.rows[person->row];

    for (size_t i = 0; i < end && i < row->cells.count; i++)
        if (*row->cells.items[i] && (is_id[i] || strchr(row->cells.items[i], '@')))
            strings_add(&person->aliases, row->cells.items[i]);
}

/* Whether the heading is that title, with or without its id. */
static bool has_title(const char *heading, const char *title)
{
    size_t length = strlen(title);

    heading += strspn(heading, " ");
    return strncasecmp(heading, title, length) == 0 &&
           (!heading[length] || name_matches(heading + length, "^" ASSIGNMENT));
}

static bool find_assignment(sheet_t *sheet, const char *title)
{
    const strings_t *headings = &sheet->csv.rows[0].cells;
    SCOPED_STRINGS strings_t all = {0};
    size_t found = 0;

    for (size_t i = sheet->last_kept + 1; i < headings->count; i++) {
        if (!name_matches(headings->items[i], ASSIGNMENT))
            continue;
        strings_addf(&all, "'%s'", headings->items[i]);
        if (!title || has_title(headings->items[i], title)) {
            sheet->grade_column = i;
            found++;
        }
    }

    SCOPED char *list = strings_join(&all, ", ");

    if (!list)
        return fail("it has no assignment; make one in Canvas, publish it, and export again");
    return found == 1 || fail("--roster-column must name one of its assignments: %s", list);
}

static bool read_canvas(sheet_t *sheet, const char *title, const bool *is_id)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t id_column = csv_column(rows, "ID");

    sheet->kind = SHEET_CANVAS;
    sheet->last_kept = csv_column(rows, "Section");
    if (!find_assignment(sheet, title))
        return false;
    for (size_t i = 1; i < sheet->csv.count; i++) {
        SCOPED char *name = text_copy(csv_cell(&rows[i], 0));
        double most;

        if (id_column == 2) /* LastName, FirstName */
            text_append(&name, ", %s", csv_cell(&rows[i], 1));
        if (*csv_cell(&rows[i], id_column))
            add_aliases(add_person(sheet, i, name, csv_cell(&rows[i], id_column)), sheet, is_id,
                        sheet->last_kept);
        else if (csv_number(csv_cell(&rows[i], sheet->grade_column), &most))
            sheet->full_marks = most;
    }
    return true;
}

/* Moodle writes its headings, and the word before each number, in the instructor's language. */
static bool read_moodle(sheet_t *sheet, const char *heading, const bool *is_id)
{
    const csv_row_t *rows = sheet->csv.rows;
    bool is_blind = csv_column(rows, "Status") == 1;

    sheet->kind = SHEET_MOODLE;
    sheet->last_kept = rows[0].cells.count - 1;
    sheet->grade_column = csv_column(rows, heading ? heading : "Grade");
    if (sheet->grade_column == NO_COLUMN)
        sheet->grade_column = csv_column(rows, "Grade");
    if (sheet->grade_column == NO_COLUMN)
        return fail("--roster-column must name its column of grades");
    for (size_t i = 1; i < sheet->csv.count; i++) {
        const char *identifier = csv_cell(&rows[i], 0),
                   *number = identifier + strcspn(identifier, "0123456789");
        double most;

        if (!*number)
            return fail("line %zu has no participant's number", rows[i].line);
        add_aliases(add_person(sheet, i, is_blind ? identifier : csv_cell(&rows[i], 1), number),
                    sheet, is_id, sheet->grade_column);
        if (csv_number(csv_cell(&rows[i], sheet->grade_column + 1), &most))
            sheet->full_marks = most;
    }
    return true;
}

/* With no headings the id comes first, and then the name, after a separator or a blank. */
static void add_bare_row(sheet_t *sheet, size_t index, const bool *is_id)
{
    const strings_t *cells = &sheet->csv.rows[index].cells;
    SCOPED char *id = trimmed(cells->items[0]), *name = text_copy(id + strcspn(id, " "));

    id[strcspn(id, " ")] = '\0';
    for (size_t i = 1; i < cells->count; i++)
        if (*cells->items[i] && !strchr(cells->items[i], '@'))
            text_append(&name, "%s%s", *name ? "," : "", cells->items[i]);
    add_aliases(add_person(sheet, index, name, id), sheet, is_id, cells->count);
}

static void read_plain(sheet_t *sheet, const bool *is_id)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t width = rows[0].cells.count, id_column = 0;

    while (id_column < width && !is_id[id_column])
        id_column++;
    for (size_t i = 0; id_column == width && i < sheet->csv.count; i++)
        add_bare_row(sheet, i, is_id);
    for (size_t i = 1; id_column < width && i < sheet->csv.count; i++) {
        SCOPED char *name = text_copy("");

        for (size_t k = 0; k < width; k++)
            if (!is_id[k] && name_matches(csv_cell(rows, k), NAME_HEADING))
                text_append(&name, " %s", csv_cell(&rows[i], k));
        add_aliases(add_person(sheet, i, name, csv_cell(&rows[i], id_column)), sheet, is_id, width);
    }
}

static bool is_moodles(const csv_t *csv)
{
    enum { FEWEST_COLUMNS = 7 };

    if (csv_column(csv->rows, "Identifier") == 0)
        return true;
    if (csv->rows[0].cells.count < FEWEST_COLUMNS || csv->count < 2 ||
        name_matches(csv_cell(csv->rows, 0), ID_HEADING))
        return false;
    return name_matches(csv_cell(&csv->rows[1], 0), "^[^0-9]{6,}[0-9]+$");
}

static bool read_people(sheet_t *sheet, const char *column)
{
    const csv_row_t *header = sheet->csv.rows;
    size_t id_column = csv_column(header, "ID"), widest = 0;
    bool sound = true;

    for (size_t i = 0; i < sheet->csv.count; i++)
        if (header[i].cells.count > widest)
            widest = header[i].cells.count;

    bool *is_id = allocate(widest, sizeof *is_id);

    for (size_t i = 0; i < header->cells.count; i++)
        is_id[i] = name_matches(csv_cell(header, i), ID_HEADING);
    if ((id_column == 1 || id_column == 2) && csv_column(header, "Section") != NO_COLUMN &&
        csv_column(header, "Section") > id_column &&
        name_matches(csv_cell(header, 0), "^ *(student|lastname *$)"))
        sound = read_canvas(sheet, column, is_id);
    else if (is_moodles(&sheet->csv))
        sound = read_moodle(sheet, column, is_id);
    else
        read_plain(sheet, is_id);
    free(is_id);
    return sound;
}

static bool ids_are_sound(const sheet_t *sheet)
{
    for (const person_t *it = sheet->people; it && it < sheet->people + sheet->count; it++) {
        size_t line = sheet->csv.rows[it->row].line;

        if (!*it->id)
            return fail("line %zu has no id", line);
        if (strpbrk(it->id, ".,") && name_matches(it->id, "^[0-9]+[.,]([0-9]+e[+][0-9]+|0+)$"))
            return fail("on line %zu, a spreadsheet has rounded an id to %s; export it again", line,
                        it->id);
        for (const person_t *other = sheet->people; other < it; other++)
            if (text_equal(other->id, it->id))
                return fail("the id %s is on lines %zu and %zu", it->id,
                            sheet->csv.rows[other->row].line, line);
    }
    return sheet->count > 0 || fail("it lists nobody");
}

static bool has_heading(const csv_row_t *row, const char *pattern)
{
    for (size_t i = 0; i < row->cells.count; i++)
        if (name_matches(row->cells.items[i], pattern))
            return true;
    return false;
}

/* A title, or the date of an export, may stand above the headings. */
static void drop_title_rows(csv_t *csv)
{
    enum { MOST = 6 };

    for (size_t count = 0; count <= MOST && count < csv->count; count++) {
        const csv_row_t *row = &csv->rows[count];

        if (!has_heading(row, ID_HEADING) || !has_heading(row, NAME_HEADING))
            continue;
        for (size_t i = 0; i < count; i++)
            strings_free(&csv->rows[i].cells);
        csv->count -= count;
        memmove(csv->rows, row, csv->count * sizeof *row);
        return;
    }
}

bool sheet_read(sheet_t *sheet, const char *path, const char *column)
{
    *sheet = (sheet_t){.full_marks = NAN};
    if (!csv_read(path, &sheet->csv))
        return false;
    drop_title_rows(&sheet->csv);
    if (!read_people(sheet, column) || !ids_are_sound(sheet))
        return fail("%s: %s", path, fail_message());
    return true;
}

void sheet_free(sheet_t *sheet)
{
    for (size_t i = 0; i < sheet->count; i++) {
        free(sheet->people[i].name);
        free(sheet->people[i].id);
        strings_free(&sheet->people[i].aliases);
    }
    free(sheet->people);
    csv_free(&sheet->csv);
}

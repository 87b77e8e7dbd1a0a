/*
 * Reads the list of the class:
 *
 *     Canvas   Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Malloc Lab (77),Current Score
 *     Moodle   Identifier,Full name,Email address,Status,Grade,...,Last modified (grade),...
 *     plain    id,name,email
 */
#include "grade/grade_private.h"

#include <string.h>
#include <strings.h>

/* Patterns of headings. */
#define WHOLE(words) "^ *(" words ") *$"
#define ID WHOLE("(student[ _-]*)?id")
#define NAME WHOLE("((full|student)[ _-]*)?name|student")
#define ALIAS                                                                                      \
    WHOLE("e-?mail([ _-]*ad+resse?)?|login|user[ _-]*name|net[ _-]*id|id[ _-]*n(umb|umm)er|sis "   \
          "(user|login) id|integration id")
#define GROUP WHOLE("group|gruppe|groupe|grupo|gruppo|groep|grupp|grupa")
#define CANVAS_TITLE_END " \\([0-9]+\\) *$" /* as in "Malloc Lab (77)" */
#define BRACKETED "\\(|\xef\xbc\x88"        /* or the full-width bracket of Chinese and Japanese */

/* The first column from `first` on whose heading matches, or NO_COLUMN. */
static size_t find_column(const sheet_t *sheet, const char *pattern, size_t first)
{
    const strings_t *headings = &sheet->csv.rows[0].cells;

    for (size_t i = first; i < headings->count; i++)
        if (name_matches(headings->items[i], pattern))
            return i;
    return NO_COLUMN;
}

static char *trimmed(const char *text)
{
    return text_trim(text_copy(text));
}

static person_t *add_person(sheet_t *sheet, const csv_row_t *row, const char *name, const char *id)
{
    sheet->people = grow(sheet->people, sheet->count, sizeof *sheet->people);
    sheet->people[sheet->count] = (person_t){.row = row,
                                             .name = trimmed(name),
                                             .id = trimmed(id),
                                             .cell = trimmed(csv_cell(row, sheet->grade_column))};
    return &sheet->people[sheet->count++];
}

static void add_aliases(sheet_t *sheet, size_t column)
{
    for (person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        char *alias = trimmed(csv_cell(it->row, column));

        if (*alias)
            strings_add(&it->aliases, alias);
    }
}

/* ---- Canvas ---- */

static bool is_canvas(const sheet_t *sheet)
{
    size_t id = csv_column(sheet->csv.rows, "ID"), section = csv_column(sheet->csv.rows, "Section");

    if (section == NO_COLUMN || id > 2 || section < id)
        return false;
    return find_column(sheet, "^ *(student( name)?|lastname) *$", 0) == 0;
}

/* Whether the heading is that title, with or without its id. */
static bool has_title(const char *heading, const char *title)
{
    size_t length = strlen(title);

    heading += strspn(heading, " ");
    return strncasecmp(heading, title, length) == 0 &&
           (!heading[length] || name_matches(heading + length, "^" CANVAS_TITLE_END));
}

/* Sets the column of grades: the one with that title, or with NULL the only one. */
static bool find_assignment(sheet_t *sheet, const char *title)
{
    strings_t all = {0};
    size_t found = 0;

    for (size_t i = find_column(sheet, CANVAS_TITLE_END, 0); i != NO_COLUMN;
         i = find_column(sheet, CANVAS_TITLE_END, i + 1)) {
        strings_addf(&all, "'%s'", csv_cell(sheet->csv.rows, i));
        if (!title || has_title(csv_cell(sheet->csv.rows, i), title)) {
            sheet->grade_column = i;
            found++;
        }
    }
    if (all.count == 0)
        return fail("it has no assignment; make one in Canvas, publish it, and export again");
    if (found != 1)
        return fail("--roster-column must name one of its assignments: %s",
                    strings_join(&all, ", "));
    return true;
}

/* Canvas wants its first columns back. With those and one assignment, no other is touched. */
static bool read_canvas(sheet_t *sheet, const char *title)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t id_column = csv_column(rows, "ID"), section = csv_column(rows, "Section");

    sheet->kind = SHEET_CANVAS;
    if (!find_assignment(sheet, title))
        return false;
    for (size_t i = 0; i <= section; i++)
        sheet->goes_back[i] = true;
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++) {
        char *name = text_copy(csv_cell(row, 0));
        double most;

        if (id_column == 2) /* LastName, FirstName */
            text_append(&name, ", %s", csv_cell(row, 1));
        if (*csv_cell(row, id_column))
            add_person(sheet, row, name, csv_cell(row, id_column));
        else if (csv_number(csv_cell(row, sheet->grade_column), &most))
            sheet->full_marks = most;
    }
    return true;
}

/* ---- Moodle ---- */

/*
 * It writes its headings, and the word before each number, in the instructor's language.
 * In all of them, the last two dates have headings like "Last modified (grade)".
 */

static bool is_moodle(const sheet_t *sheet)
{
    size_t first_date = find_column(sheet, BRACKETED, 1);

    if (csv_column(sheet->csv.rows, "Identifier") == 0)
        return true;
    if (first_date == NO_COLUMN || find_column(sheet, BRACKETED, first_date + 1) == NO_COLUMN)
        return false;
    return sheet->csv.count > 1 &&
           name_matches(csv_cell(&sheet->csv.rows[1], 0), "^[^0-9]{6,}[0-9]+$");
}

/* The column that the instructor has named, or else the one that a date's heading names. */
static size_t find_moodles_grades(const sheet_t *sheet, const char *heading)
{
    const csv_row_t *header = sheet->csv.rows;
    size_t column = heading ? csv_column(header, heading) : NO_COLUMN;

    for (size_t i = header->cells.count; column == NO_COLUMN && i-- > 0;) {
        const char *bracket = strchr(header->cells.items[i], '(');

        if (bracket)
            return csv_column(header, text_part(bracket + 1, strcspn(bracket + 1, ")")));
    }
    return column;
}

/* As in "Submitted for grading - 2 days 3 hours late". Only English is understood. */
static lateness_t lateness_of(const char *status)
{
    if (!text_starts(status, "Submitted"))
        return LATENESS_UNKNOWN;
    return strstr(status, " late") ? LATE : ON_TIME;
}

/* An import needs the identifier, the grade and its date. A comment would lose its markup. */
static bool read_moodle(sheet_t *sheet, const char *heading)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t status = csv_column(rows, "Status"), group = find_column(sheet, GROUP, 0);
    size_t changeable = csv_column(rows, "Grade can be changed");

    sheet->kind = SHEET_MOODLE;
    sheet->is_translated = csv_column(rows, "Identifier") != 0;
    sheet->may_have_groups = group != NO_COLUMN;
    sheet->grade_column = find_moodles_grades(sheet, heading);
    if (sheet->grade_column == NO_COLUMN)
        return fail("--roster-column must name its column of grades");
    if (sheet->is_translated && csv_column(rows, "Bewertung") == NO_COLUMN)
        sheet->may_have_groups = true; /* in a language whose word for them we may not know */
    for (size_t i = 0; i < rows->cells.count; i++)
        sheet->goes_back[i] = i < sheet->grade_column || name_matches(csv_cell(rows, i), BRACKETED);
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++) {
        const char *identifier = csv_cell(row, 0);
        const char *number = identifier + strcspn(identifier, "0123456789");
        const char *name = status == 1 ? identifier : csv_cell(row, 1); /* blind marking has none */
        double most;

        if (!*number)
            return fail("line %zu has no participant's number", row->line);

        person_t *person = add_person(sheet, row, name, number);

        person->group = trimmed(csv_cell(row, group));
        person->lateness = lateness_of(csv_cell(row, status));
        if (text_equal(csv_cell(row, changeable), "No"))
            person->cell = text_format("%s (locked)", person->cell);
        for (size_t i = 2; i < sheet->grade_column; i++)
            if (strchr(csv_cell(row, i), '@'))
                strings_add(&person->aliases, csv_cell(row, i));
        if (csv_number(csv_cell(row, sheet->grade_column + 1), &most))
            sheet->full_marks = most;
    }
    return true;
}

/* ---- A plain list, and any sheet ---- */

static bool read_plain(sheet_t *sheet, const char *heading)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t id = find_column(sheet, ID, 0), whole = find_column(sheet, NAME, 0);
    size_t first = find_column(sheet, WHOLE("first[ _-]*name"), 0);
    size_t last = find_column(sheet, WHOLE("(last[ _-]*|sur)name"), 0);

    sheet->grade_column = csv_column(rows, heading ? heading : "grade");
    if (id == NO_COLUMN)
        return fail(
            "its first line has no column headed id. Remove any title above the headings, "
            "or add a first line that names the columns in their order, such as: id,name,email");
    if (find_column(sheet, ID, id + 1) != NO_COLUMN)
        return fail("two of its columns are headed id or student id; rename one");
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++) {
        char *parts = text_format("%s %s", csv_cell(row, first), csv_cell(row, last));

        add_person(sheet, row, whole == NO_COLUMN ? parts : csv_cell(row, whole),
                   csv_cell(row, id));
    }
    add_aliases(sheet, id);
    return true;
}

static bool read_people(sheet_t *sheet, const char *column)
{
    if (is_canvas(sheet))
        return read_canvas(sheet, column);
    if (is_moodle(sheet))
        return read_moodle(sheet, column);
    return read_plain(sheet, column);
}

static bool ids_are_sound(const sheet_t *sheet)
{
    if (sheet->count == 0)
        return fail("it lists nobody");
    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        size_t line = it->row->line;

        if (!*it->id)
            return fail("line %zu has no id", line);
        if (strpbrk(it->id, ".,") && name_matches(it->id, "^[0-9]+[.,]([0-9]+e[+][0-9]+|0+)$"))
            return fail("on line %zu, a spreadsheet has rounded an id to %s; export it again", line,
                        it->id);
        for (const person_t *other = sheet->people; other < it; other++)
            if (text_equal(other->id, it->id))
                return fail("the id %s is on lines %zu and %zu", it->id, other->row->line, line);
    }
    return true;
}

bool sheet_read(sheet_t *sheet, const char *path, const char *column)
{
    *sheet = (sheet_t){.grade_column = NO_COLUMN, .full_marks = NAN};
    if (!csv_read(path, &sheet->csv))
        return false;
    sheet->goes_back = allocate(sheet->csv.rows->cells.count, sizeof *sheet->goes_back);
    if (!read_people(sheet, column) || !ids_are_sound(sheet))
        return fail("%s: %s", path, fail_message());
    for (size_t i = find_column(sheet, ALIAS, 0); i != NO_COLUMN;
         i = find_column(sheet, ALIAS, i + 1))
        add_aliases(sheet, i);
    return true;
}

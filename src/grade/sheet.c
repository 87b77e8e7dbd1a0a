/*
 * Reads the list of the class. Each platform's is a row of DIALECTS, and perhaps a few lines:
 *
 *     Canvas         Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Malloc Lab (77)
 *     Blackboard     Last Name,First Name,Username,Malloc Lab [Total Pts: 100 Score] |123456
 *     Brightspace    OrgDefinedId,Last Name,First Name,Lab Points Grade <...>,End-of-Line Indicator
 *     PrairieLearn   UID,UIN,Username,Name,Role,Assessment,Instance,...,Points,Max points
 *     Moodle         Identifier,Full name,Email address,Status,Grade,...,Last modified (grade)
 *     plain          id,name,email
 */
#include "grade/grade_private.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Patterns of one heading. */
#define WHOLE(words) "^ *(" words ") *$"
#define ID WHOLE("(student[ _-]*)?id")
#define NAME WHOLE("((full|student)[ _-]*)?name|student")
#define FIRST_NAME WHOLE("first[ _-]*name")
#define LAST_NAME WHOLE("(last[ _-]*|sur)name")
#define ALIAS                                                                                      \
    WHOLE("e-?mail([ _-]*ad+resse?)?|login|user[ _-]*name|net[ _-]*id|id[ _-]*n(umb|umm)er|sis "   \
          "(user|login) id|integration id")
#define GROUP WHOLE("group|gruppe|groupe|grupo|gruppo|groep|grupp|grupa")
#define BRACKETED "\\(|\xef\xbc\x88" /* or the full-width bracket of Chinese and Japanese */

/* How one platform writes its gradebook. Each text is a pattern, and may be NULL. */
typedef struct {
    naming_t platform;
    const char *sign;      /* in the headings, with a tab after each */
    const char *id;        /* a person's id is in the first of these columns that has one */
    const char *aliases;   /* other columns that identify them, beyond ALIAS */
    const char *id_start;  /* plain text that it puts before each of those */
    const char *title_end; /* follows an assignment's title, in the heading of its grades */
    const char *most;      /* its first group is the full marks, in that heading */
    const char *returned;  /* the other columns that an import needs */
    const char *waiting;   /* what it writes in a cell, before any grade, for work that is new */
    bool wants_mark;       /* a byte order mark; the others could take it for part of a heading */

    bool (*start)(sheet_t *sheet, const char *column); /* once the columns are found */
    void (*finish)(sheet_t *sheet, person_t *person);
} sheet_dialect_t;

/* The first column from `first` on whose heading matches, or NO_COLUMN. */
static size_t find_column(const sheet_t *sheet, const char *pattern, size_t first)
{
    const strings_t *headings = &sheet->csv.rows[0].cells;

    for (size_t i = first; pattern && i < headings->count; i++)
        if (name_matches(headings->items[i], pattern))
            return i;
    return NO_COLUMN;
}

static char *trimmed(const char *text)
{
    return text_trim(text_copy(text));
}

static char *cell_under(const sheet_t *sheet, const person_t *person, const char *heading)
{
    return trimmed(csv_cell(person->row, csv_column(sheet->csv.rows, heading)));
}

/* ---- What is peculiar to each platform ---- */

/* Canvas wants its first columns back. A row with no id may have the points possible. */
static bool start_canvas(sheet_t *sheet, const char *column)
{
    const csv_row_t *rows = sheet->csv.rows;

    (void)column;
    for (size_t i = 0; i <= csv_column(rows, "Section"); i++)
        sheet->goes_back[i] = true;
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++) {
        double most;

        if (!*csv_cell(row, csv_column(rows, "ID")) &&
            csv_number(csv_cell(row, sheet->grade_column), &most))
            sheet->full_marks = most;
    }
    return true;
}

static void finish_canvas(sheet_t *sheet, person_t *person)
{
    person->name = trimmed(csv_cell(person->row, 0));
    if (csv_column(sheet->csv.rows, "ID") == 2) /* LastName, FirstName */
        person->name = text_format("%s, %s", person->name, csv_cell(person->row, 1));
}

/* What an import does with a number under any other display is not known. */
static bool start_blackboard(sheet_t *sheet, const char *column)
{
    const char *heading = csv_cell(sheet->csv.rows, sheet->grade_column);

    (void)column;
    if (name_matches(heading, " (percentage|letter|text|complete/incomplete)\\]"))
        return fail("'%s' does not show points. Set its primary display to Score, and export again",
                    heading);
    return true;
}

static bool start_brightspace(sheet_t *sheet, const char *column)
{
    (void)column;
    if (find_column(sheet, FIRST_NAME, 0) == NO_COLUMN ||
        find_column(sheet, LAST_NAME, 0) == NO_COLUMN)
        return fail("Brightspace's downloads have only names, so export it with the last name and "
                    "the first name");
    return true;
}

/* Its import has other headings than its export. */
static bool start_prairielearn(sheet_t *sheet, const char *column)
{
    strings_t *headings = &sheet->csv.rows[0].cells;

    (void)column;
    sheet->grade_column = csv_column(sheet->csv.rows, "Points");
    if (sheet->grade_column == NO_COLUMN || csv_column(sheet->csv.rows, "Instance") == NO_COLUMN)
        return fail("of PrairieLearn's downloads, give the one whose name ends in instances.csv");
    for (size_t i = 0; i < headings->count; i++)
        for (char *at = headings->items[i]; *at; at++)
            *at = (char)(i == 0 && *at == ' ' ? '_' : tolower((unsigned char)*at));
    return true;
}

static void finish_prairielearn(sheet_t *sheet, person_t *person)
{
    double most;

    if (csv_number(cell_under(sheet, person, "Max points"), &most))
        sheet->full_marks = most;
}

/*
 * Moodle writes its headings, and the word before each number, in the instructor's language.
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
static bool start_moodle(sheet_t *sheet, const char *column)
{
    const csv_row_t *rows = sheet->csv.rows;

    sheet->is_translated = csv_column(rows, "Identifier") != 0;
    sheet->group_column = find_column(sheet, GROUP, 0);
    sheet->may_have_groups = sheet->group_column != NO_COLUMN;
    sheet->grade_column = find_moodles_grades(sheet, column);
    if (sheet->grade_column == NO_COLUMN)
        return fail("--roster-column must name its column of grades");
    if (sheet->is_translated && csv_column(rows, "Bewertung") == NO_COLUMN)
        sheet->may_have_groups = true; /* in a language whose word for them we may not know */
    for (size_t i = 0; i < sheet->grade_column; i++)
        sheet->goes_back[i] = true;
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++)
        if (!strpbrk(csv_cell(row, 0), "0123456789"))
            return fail("line %zu has no participant's number", row->line);
    return true;
}

static void finish_moodle(sheet_t *sheet, person_t *person)
{
    const csv_row_t *row = person->row;
    const char *identifier = csv_cell(row, 0);
    bool is_blind = csv_column(sheet->csv.rows, "Status") == 1;
    double most;

    person->id = trimmed(identifier + strcspn(identifier, "0123456789"));
    person->name = trimmed(csv_cell(row, is_blind ? 0 : 1));
    person->group = trimmed(csv_cell(row, sheet->group_column));
    person->lateness = lateness_of(cell_under(sheet, person, "Status"));
    if (text_equal(cell_under(sheet, person, "Grade can be changed"), "No"))
        person->cell = text_format("%s (locked)", person->cell);
    for (size_t i = 2; i < sheet->grade_column; i++)
        if (strchr(csv_cell(row, i), '@'))
            strings_add(&person->aliases, csv_cell(row, i));
    if (csv_number(csv_cell(row, sheet->grade_column + 1), &most))
        sheet->full_marks = most;
}

static bool start_plain(sheet_t *sheet, const char *column)
{
    size_t id = find_column(sheet, ID, 0);

    sheet->grade_column = csv_column(sheet->csv.rows, column ? column : "grade");
    if (id == NO_COLUMN)
        return fail(
            "its first line has no column headed id. Remove any title above the headings, "
            "or add a first line that names the columns in their order, such as: id,name,email");
    if (find_column(sheet, ID, id + 1) != NO_COLUMN)
        return fail("two of its columns are headed id or student id; rename one");
    return true;
}

/* ---- The platforms ---- */

#define BLACKBOARD_END " *(\\[[^]]*\\])? *\\|[0-9]+ *"

/* The first that is recognized counts. Moodle has no sign that holds in every language. */
static const sheet_dialect_t DIALECTS[] = {
    {LAYOUT_CANVAS,
     .sign = "^ *(student( name)?|lastname) *\t([^\t]*\t)? *ID *\t(.*\t)? *Section *\t",
     .id = WHOLE("ID"), .title_end = " \\([0-9]+\\) *$", .start = start_canvas,
     .finish = finish_canvas},
    {LAYOUT_BLACKBOARD, .sign = "(^|\t) *Username *\t.*\\|[0-9]+ *\t", .id = WHOLE("Username"),
     .aliases = ID, .title_end = BLACKBOARD_END "$", .most = "\\[[^]0-9]*([0-9.,]+)[^[]*$",
     .returned = WHOLE("Last Name|First Name|Username|Student ID"),
     .waiting = "^Needs (Grading|Marking) *(\\((.*)\\))?$", .start = start_blackboard},
    {LAYOUT_BRIGHTSPACE, .sign = "\t *End-of-Line Indicator *\t",
     .id = WHOLE("OrgDefinedId|Username"), .aliases = WHOLE("OrgDefinedId"), .id_start = "#",
     .title_end = " Points Grade *(<.*>)? *$", .most = "MaxPoints:([0-9]+([.,][0-9]+)?)",
     .returned = WHOLE("OrgDefinedId|Username|End-of-Line Indicator"), .start = start_brightspace},
    {LAYOUT_PRAIRIELEARN, .sign = "^(UID\tUIN|Group name\tUsernames)\t",
     .id = WHOLE("uid|group_name"), .aliases = WHOLE("uid|uin|group_name"),
     .returned = WHOLE("uid|group_name|instance"), .start = start_prairielearn,
     .finish = finish_prairielearn},
    {LAYOUT_MOODLE, .returned = BRACKETED, .wants_mark = true, .start = start_moodle,
     .finish = finish_moodle},
    {LAYOUT_NONE, .sign = "^", .id = ID, .aliases = ID, .wants_mark = true, .start = start_plain},
};

static const sheet_dialect_t *dialect_of(const sheet_t *sheet)
{
    char *headings = text_format("%s\t", strings_join(&sheet->csv.rows[0].cells, "\t"));
    const sheet_dialect_t *it = DIALECTS;

    while (it->sign ? !name_matches(headings, it->sign) : !is_moodle(sheet))
        it++;
    return it;
}

/* ---- Any sheet ---- */

/* Sets the column of grades: the assignment with that title or heading, or else the only one. */
static bool find_assignment(sheet_t *sheet, const sheet_dialect_t *dialect, const char *wanted)
{
    strings_t all = {0};
    size_t found = 0;

    for (size_t i = find_column(sheet, dialect->title_end, 0); i != NO_COLUMN;
         i = find_column(sheet, dialect->title_end, i + 1)) {
        char *heading = trimmed(csv_cell(sheet->csv.rows, i));
        char *end = name_part(heading, dialect->title_end, 0);
        char *title = text_part(heading, strlen(heading) - strlen(end));

        strings_addf(&all, "'%s'", heading);
        if (!wanted || strcasecmp(wanted, title) == 0 || strcasecmp(wanted, heading) == 0) {
            sheet->grade_column = i;
            sheet->title = title;
            found++;
        } else {
            strings_add(&sheet->other_titles, title);
        }
    }
    if (all.count == 0)
        return fail("it has no assignment; make one on the platform, publish it, and export again");
    if (found != 1)
        return fail("--roster-column must name one of its assignments: %s",
                    strings_join(&all, ", "));
    if (dialect->most)
        csv_number(name_part(csv_cell(sheet->csv.rows, sheet->grade_column), dialect->most, 1),
                   &sheet->full_marks);
    return true;
}

/* Which columns match, so that no pattern is tried for each row. */
static bool *columns_matching(const sheet_t *sheet, const char *pattern)
{
    bool *matching = allocate(sheet->csv.rows->cells.count, sizeof *matching);

    for (size_t i = find_column(sheet, pattern, 0); i != NO_COLUMN;
         i = find_column(sheet, pattern, i + 1))
        matching[i] = true;
    return matching;
}

/* The row's cells in those columns, but for the empty ones. */
static strings_t ids_in(const sheet_t *sheet, const sheet_dialect_t *dialect, const csv_row_t *row,
                        const bool *columns)
{
    strings_t ids = {0};

    for (size_t i = 0; i < sheet->csv.rows->cells.count; i++) {
        const char *id = columns[i] ? trimmed(csv_cell(row, i)) : "";

        if (dialect->id_start && text_starts(id, dialect->id_start))
            id += strlen(dialect->id_start);
        if (*id)
            strings_add(&ids, id);
    }
    return ids;
}

static void read_people(sheet_t *sheet, const sheet_dialect_t *dialect)
{
    const csv_row_t *rows = sheet->csv.rows;
    size_t whole = find_column(sheet, NAME, 0);
    size_t first = find_column(sheet, FIRST_NAME, 0), last = find_column(sheet, LAST_NAME, 0);
    bool *id_columns = columns_matching(sheet, dialect->id);
    bool *alias_columns = columns_matching(
        sheet, dialect->aliases ? text_format("%s|%s", ALIAS, dialect->aliases) : ALIAS);

    sheet->people = allocate(sheet->csv.count, sizeof *sheet->people);
    for (const csv_row_t *row = rows + 1; row < rows + sheet->csv.count; row++) {
        strings_t ids = ids_in(sheet, dialect, row, id_columns);
        char *parts = text_format("%s %s", csv_cell(row, first), csv_cell(row, last));
        person_t person = {.row = row,
                           .name = trimmed(whole == NO_COLUMN ? parts : csv_cell(row, whole)),
                           .id = ids.count ? ids.items[0] : "",
                           .aliases = ids_in(sheet, dialect, row, alias_columns),
                           .cell = trimmed(csv_cell(row, sheet->grade_column))};

        if (!ids.count && dialect->platform == LAYOUT_CANVAS)
            continue; /* one of the rows about the assignments */
        if (dialect->waiting && name_matches(person.cell, dialect->waiting))
            person.cell = name_part(person.cell, dialect->waiting, 3);
        if (dialect->finish)
            dialect->finish(sheet, &person);
        sheet->people[sheet->count++] = person;
    }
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

static bool read_in_dialect(sheet_t *sheet, const char *column)
{
    const sheet_dialect_t *dialect = dialect_of(sheet);

    sheet->platform = dialect->platform;
    sheet->wants_mark = dialect->wants_mark;
    sheet->goes_back = allocate(sheet->csv.rows->cells.count, sizeof *sheet->goes_back);
    if (dialect->title_end && !find_assignment(sheet, dialect, column))
        return false;
    if (!dialect->start(sheet, column))
        return false;
    for (size_t i = find_column(sheet, dialect->returned, 0); i != NO_COLUMN;
         i = find_column(sheet, dialect->returned, i + 1))
        sheet->goes_back[i] = true;
    read_people(sheet, dialect);
    return ids_are_sound(sheet);
}

bool sheet_read(sheet_t *sheet, const char *path, const char *column)
{
    *sheet = (sheet_t){.grade_column = NO_COLUMN, .full_marks = NAN};
    if (!csv_read(path, &sheet->csv))
        return false;
    return read_in_dialect(sheet, column) || fail("%s: %s", path, fail_message());
}

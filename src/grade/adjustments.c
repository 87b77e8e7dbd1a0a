/*
 * The instructor's own word, in a CSV file. A student may have several rows: their points add up,
 * and their comments follow one another.
 */
#include "grade/grade_private.h"

static const char *const HEADINGS[ADJUST_COLUMNS] = {"student", "points", "grade",
                                                     "comment", "file",   "id"};

/* One row, with each cell trimmed. */
typedef struct {
    const char *cells[ADJUST_COLUMNS];
} row_t;

/* How many columns the file itself has. */
static size_t own_columns(const adjustments_t *adjustments)
{
    return adjustments->path ? adjustments->csv.rows[0].cells.count : 0;
}

static row_t row_at(const adjustments_t *adjustments, size_t index)
{
    const strings_t *cells = &adjustments->csv.rows[index].cells;
    row_t row;

    for (size_t i = 0; i < ADJUST_COLUMNS; i++) {
        size_t column = adjustments->columns[i];

        row.cells[i] = column < cells->count ? csv_unguarded(text_trim(cells->items[column])) : "";
    }
    return row;
}

/* Puts the row's place before the last failure. */
static bool fail_at(const adjustments_t *adjustments, size_t index)
{
    return fail("%s:%zu: %s", adjustments->path, adjustments->csv.rows[index].line, fail_message());
}

/* A cell that is in none of our columns may be a slip, and would be lost without a word. */
static bool has_only_ours(const adjustments_t *adjustments, const strings_t *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        bool is_ours = false;

        for (size_t k = 0; k < ADJUST_COLUMNS && i < own_columns(adjustments); k++)
            if (adjustments->columns[k] == i)
                is_ours = true;
        if (!is_ours && *text_trim(cells->items[i]))
            return fail("'%.40s' is under none of the headings student, points, grade, comment, "
                        "file and id; a cell with a comma in it needs quotes",
                        cells->items[i]);
    }
    return true;
}

bool adjustments_read(adjustments_t *adjustments, const char *path)
{
    *adjustments = (adjustments_t){.path = path, .csv.separator = ','};
    if (path && !csv_read(path, &adjustments->csv))
        return false;

    size_t next = own_columns(adjustments);

    for (size_t i = 0; i < ADJUST_COLUMNS; i++) {
        size_t column = path ? csv_column(adjustments->csv.rows, HEADINGS[i]) : NO_COLUMN;

        adjustments->columns[i] = column == NO_COLUMN ? next++ : column;
    }
    if (path && adjustments->columns[ADJUST_STUDENT] >= own_columns(adjustments)) {
        fail("the first row must name the columns: student,points,grade,comment,file,id");
        return fail_at(adjustments, 0);
    }
    for (size_t i = 0; i < adjustments->csv.count; i++)
        if (!has_only_ours(adjustments, &adjustments->csv.rows[i].cells))
            return fail_at(adjustments, i);
    return true;
}

/* Takes a row's points, grade and comment. */
static bool take_grade(adjustment_t *adjustment, const row_t *row)
{
    const char *points = row->cells[ADJUST_POINTS], *grade = row->cells[ADJUST_GRADE];
    const char *comment = row->cells[ADJUST_COMMENT];
    double number;

    if (*points) {
        if (!csv_number(points, &number))
            return fail("the points '%.40s' are not a number such as 5, -2.5 or 1000", points);
        adjustment->adds = true;
        adjustment->points += number;
    }
    if (*grade) {
        if (!csv_number(grade, &number) || number < 0)
            return fail("the grade '%.40s' is not a number such as 0, 87.5 or 1000", grade);
        if (adjustment->sets && adjustment->grade != number)
            return fail("an earlier row gives this student another grade, %g", adjustment->grade);
        adjustment->sets = true;
        adjustment->grade = number;
    }
    if (*comment)
        text_append(&adjustment->comment, "%s%s", adjustment->comment ? "; " : "", comment);
    return true;
}

static bool take_named_file(student_t *student, const char *file)
{
    const char *earlier = student->adjustment.file;

    if (earlier && !text_equal(earlier, file))
        return fail("an earlier row chooses another file, %s", earlier);
    student->adjustment.file = file;
    return true;
}

/* With no sheet, the id only goes into the gradebook. */
static bool take_id(student_t *student, const sheet_t *sheet, const char *id)
{
    const person_t *person = match_person(sheet, id);

    if (sheet->count == 0) {
        student->id = id;
        return true;
    }
    if (!person)
        return fail("'%s' is not the id, login or email of one person on the roster", id);
    for (size_t i = 0; i < student->adjustment.ids.count; i++)
        if (match_person(sheet, student->adjustment.ids.items[i]) == person)
            return true;
    strings_add(&student->adjustment.ids, id);
    return true;
}

/* A row for a group is for each of its members, or for the one whose id it has. */
static bool take_row(roster_t *roster, const sheet_t *sheet, size_t index, const row_t *row)
{
    student_t *student = &roster->students[index];
    student_t *sender = &roster->students[sender_of(roster, index)];
    const person_t *member = match_person(sheet, row->cells[ADJUST_ID]);

    if (*row->cells[ADJUST_FILE] && !take_named_file(sender, row->cells[ADJUST_FILE]))
        return false;
    if (student->is_group && member)
        return take_grade(&roster->students[student_of(roster, member)].adjustment, row);
    for (size_t i = 0; student->is_group && i < roster->count; i++)
        if (roster->students[i].sender == index &&
            !take_grade(&roster->students[i].adjustment, row))
            return false;
    return take_grade(&student->adjustment, row);
}

/* Sets *index to the row's student, or to NOBODY if that is one of an earlier run. */
static bool find_student(const roster_t *roster, const row_t *row, const char *results,
                         size_t *index)
{
    const char *word = row->cells[ADJUST_STUDENT];

    if (match_student(roster, word, index))
        return true;
    *index = NOBODY;
    return path_is_file(text_format("%s/%s/" FEEDBACK, results, word));
}

/* The ids come first, since they decide who is who. */
bool adjustments_apply(const adjustments_t *adjustments, roster_t *roster, const sheet_t *sheet,
                       const char *results)
{
    size_t student;

    for (size_t i = 1; i < adjustments->csv.count; i++) {
        row_t row = row_at(adjustments, i);

        if (!*row.cells[ADJUST_ID])
            continue;
        if (!find_student(roster, &row, results, &student))
            return fail_at(adjustments, i);
        if (student != NOBODY && !take_id(&roster->students[student], sheet, row.cells[ADJUST_ID]))
            return fail_at(adjustments, i);
    }
    if (sheet->count)
        match_to_sheet(roster, sheet);
    for (size_t i = 1; i < adjustments->csv.count; i++) {
        row_t row = row_at(adjustments, i);

        if (!find_student(roster, &row, results, &student))
            return fail_at(adjustments, i);
        if (student == NOBODY)
            warning("%s:%zu: %s is not in this run, so that row is passed over", adjustments->path,
                    adjustments->csv.rows[i].line, row.cells[ADJUST_STUDENT]);
        else if (!take_row(roster, sheet, student, &row))
            return fail_at(adjustments, i);
    }
    return true;
}

/* The cells, in the file's own order and with its separator. */
static char *line_of_cells(const adjustments_t *adjustments,
                           const char *const cells[ADJUST_COLUMNS])
{
    strings_t line = {0};

    for (size_t i = 0; i < ADJUST_COLUMNS; i++) {
        while (line.count <= adjustments->columns[i])
            strings_add(&line, "");
        if (cells[i])
            line.items[adjustments->columns[i]] = csv_quote(cells[i]);
    }
    return strings_join(&line, (char[]){adjustments->csv.separator, '\0'});
}

char *adjustments_headings(const adjustments_t *adjustments)
{
    return line_of_cells(adjustments, HEADINGS);
}

char *adjustments_line(const adjustments_t *adjustments, const char *student,
                       adjust_column_t column, const char *value)
{
    const char *cells[ADJUST_COLUMNS] = {[ADJUST_STUDENT] = student};

    cells[column] = value;
    return line_of_cells(adjustments, cells);
}

double adjusted_grade(const adjustment_t *adjustment, double earned)
{
    double grade = adjustment->sets ? adjustment->grade : earned;

    if (isnan(grade))
        return NAN;
    return to_hundredths(fmax(0, grade + adjustment->points));
}

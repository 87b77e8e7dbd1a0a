/* A student may have several rows: their points add up, and their comments follow one another. */
#include "roster/adjustments.h"

#include <math.h>
#include <string.h>

#include "base/csv.h"
#include "roster/matching.h"

enum { STUDENT, POINTS, GRADE, COMMENT, COLUMNS };

static const char *const HEADINGS[COLUMNS] = {"student", "points", "grade", "comment"};

static bool is_blank(const char *cell)
{
    return !cell[strspn(cell, " \t")];
}

/* A column that is not ours may be a slip, and its points would be lost without a word. */
static bool has_only(const csv_row_t *row, const size_t columns[COLUMNS])
{
    for (size_t i = 0; i < row->cells.count; i++) {
        bool is_ours = i == columns[STUDENT] || i == columns[POINTS] || i == columns[GRADE] ||
                       i == columns[COMMENT];

        if (!is_ours && !is_blank(row->cells.items[i]))
            return fail("'%.40s' is in none of the columns student, points, grade and comment; "
                        "a cell with a comma in it needs quotes",
                        row->cells.items[i]);
    }
    return true;
}

static bool read_row(const csv_row_t *row, const size_t columns[COLUMNS], const roster_t *roster,
                     adjustment_t *adjustments)
{
    SCOPED char *student = text_copy(csv_cell(row, columns[STUDENT]));
    SCOPED char *comment = text_copy(csv_cell(row, columns[COMMENT]));
    const char *points = csv_cell(row, columns[POINTS]), *grade = csv_cell(row, columns[GRADE]);
    size_t index;
    double number;

    if (!has_only(row, columns) || !match_student(roster, text_trim(student), &index))
        return false;

    adjustment_t *it = &adjustments[index];

    if (!is_blank(points)) {
        if (!csv_number(points, &number))
            return fail("the points '%.40s' are not a number, such as 5 or -2.5", points);
        it->adds = true;
        it->points += number;
    }
    if (!is_blank(grade)) {
        if (!csv_number(grade, &number) || number < 0)
            return fail("the grade '%.40s' is not a number of 0 or more", grade);
        if (it->sets && it->grade != number)
            return fail("an earlier row gives this student another grade, %g", it->grade);
        it->sets = true;
        it->grade = number;
    }
    if (!is_blank(comment))
        text_append(&it->comment, "%s%s", it->comment ? "; " : "", text_trim(comment));
    return true;
}

static bool read_rows(const csv_t *csv, const roster_t *roster, adjustment_t *adjustments,
                      size_t *line)
{
    size_t columns[COLUMNS];

    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = csv_column(csv->rows, HEADINGS[i]);
    *line = csv->rows[0].line;
    if (columns[STUDENT] == NO_COLUMN)
        return fail("the first row must name the columns: student,points,grade,comment");
    if (!has_only(csv->rows, columns))
        return false;
    for (size_t i = 1; i < csv->count; i++) {
        *line = csv->rows[i].line;
        if (!read_row(&csv->rows[i], columns, roster, adjustments))
            return false;
    }
    return true;
}

bool adjustments_read(const char *path, const roster_t *roster, adjustment_t *adjustments)
{
    csv_t csv;
    size_t line;
    bool sound = csv_read(path, &csv);

    if (sound && !read_rows(&csv, roster, adjustments, &line))
        sound = fail("%s:%zu: %s", path, line, fail_message());
    csv_free(&csv);
    return sound;
}

double adjusted_grade(const adjustment_t *adjustment, double earned)
{
    double grade = adjustment->sets ? adjustment->grade : earned;

    return isnan(grade) ? NAN : fmax(0, grade + adjustment->points);
}

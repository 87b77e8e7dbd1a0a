/* The gradebook as a CSV file. */
#include "gradebook/gradebook.h"

#include <math.h>
#include <string.h>

#include "base/csv.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/table.h"
#include "course/results.h"

static void add_adjustment(table_t *table, const adjustment_t *adjustment, const mark_t *mark)
{
    double change = mark->grade - (isnan(mark->earned) ? 0 : mark->earned);

    table_number(table, mark->earned, 2, "");
    table_number(table, adjustment->sets || adjustment->adds ? change : NAN, 2, "");
    table_text(table, PLAIN, "%s", adjustment->comment ? adjustment->comment : "");
}

static char *gradebook_text(const class_t *class)
{
    static const char *const late[] = {[LATENESS_UNKNOWN] = "", [ON_TIME] = "no", [LATE] = "yes"};
    const roster_t *roster = &class->roster;
    bool is_adjusted = class->grading.settings->course.adjustments != NULL;
    table_t table = {0};

    table_headings(&table, "folder|student|id|late|status|traces_passed|traces|utilization|"
                           "speed_ratio|score|grade|bits|file|note");
    if (is_adjusted)
        table_headings(&table, "earned|adjustment|comment");
    table_end_row(&table);
    for (size_t i = 0; i < roster->count; i++) {
        const student_t *student = &roster->students[i];
        const mark_t *mark = &class->marks[i];
        const char *const texts[] = {student->folder, student->name, student->id,
                                     late[mark->lateness], mark->status};

        for (size_t k = 0; k < COUNT(texts); k++)
            table_text(&table, PLAIN, "%s", texts[k]);
        table_number(&table, mark->passes, 0, "");
        table_number(&table, (double)class->grading.suite->count, 0, "");
        table_number(&table, mark->utilization, 4, "");
        table_number(&table, mark->speed_ratio, 4, "");
        table_number(&table, mark->score, 2, "");
        table_number(&table, mark->grade, 2, "");
        table_number(&table, mark->bits, 0, "");
        table_text(&table, PLAIN, "%s", mark->file ? mark->file : "");
        table_text(&table, PLAIN, "%s", mark->note ? mark->note : "");
        if (is_adjusted)
            add_adjustment(&table, &student->adjustment, mark);
    }
    return table_as_csv(&table, true);
}

bool gradebook_is_adjusted(const char *folder)
{
    char *path = path_join(folder, GRADEBOOK);
    csv_t csv;
    return csv_read(path, &csv) && csv_column(csv.rows, "earned") != NO_COLUMN &&
           csv_column(csv.rows, "adjustment") != NO_COLUMN;
}

static double grade_of(const class_t *class, const char *folder)
{
    for (size_t i = 0; i < class->roster.count; i++)
        if (text_equal(class->roster.students[i].folder, folder))
            return class->marks[i].grade;
    return NAN;
}

/* Whether the gradebook that is there has a grade which the new one changes, or lacks. */
static bool would_lose_a_grade(const class_t *class)
{
    char *path = path_join(class->grading.settings->output, GRADEBOOK);
    csv_t old;
    bool would = false;
    double grade;

    if (csv_read(path, &old)) {
        size_t column = csv_column(old.rows, "grade");

        for (const csv_row_t *row = old.rows + 1; row < old.rows + old.count; row++)
            if (csv_number(csv_cell(row, column), &grade) &&
                grade != grade_of(class, csv_cell(row, 0)))
                would = true;
    }
    return would;
}

bool gradebook_write(const class_t *class)
{
    const char *output = class->grading.settings->output;
    char *text = gradebook_text(class);

    if (would_lose_a_grade(class) &&
        !results_set_aside(output, GRADEBOOK, "this run changes or lacks some of its grades"))
        return false;
    return results_write(output, GRADEBOOK, text, strlen(text));
}

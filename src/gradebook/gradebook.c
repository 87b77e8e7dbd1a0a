/* The gradebook as a CSV file. */
#include "gradebook/gradebook.h"

#include <math.h>

#include "base/csv.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/table.h"
#include "course/results.h"

static void add_adjustment(table_t *table, const mark_t *mark)
{
    const adjustment_t *adjustment = &mark->adjustment;
    double change = mark->grade - (isnan(mark->earned) ? 0 : mark->earned);

    table_number(table, mark->earned, 2, "");
    table_number(table, adjustment->sets || adjustment->adds ? change : NAN, 2, "");
    table_text(table, PLAIN, "%s", adjustment->comment ? adjustment->comment : "");
}

static char *gradebook_text(const class_t *class)
{
    const roster_t *roster = &class->roster;
    bool is_adjusted = class->grading.settings->course.adjustments != NULL;
    SCOPED_TABLE table_t table = {0};

    table_headings(&table, "folder|student|id|late|status|traces_passed|traces|utilization|"
                           "speed_ratio|score|grade|bits|file|note");
    if (is_adjusted)
        table_headings(&table, "earned|adjustment|comment");
    table_end_row(&table);
    for (size_t i = 0; i < roster->count; i++) {
        const student_t *student = &roster->students[i];
        const mark_t *mark = &class->marks[i];
        const char *const texts[] = {student->folder, student->name, student->id,
                                     mark->late ? "yes" : "no", mark->status};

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
            add_adjustment(&table, mark);
    }
    return table_as_csv(&table, true);
}

bool gradebook_is_adjusted(const char *folder)
{
    SCOPED char *path = path_join(folder, GRADEBOOK);
    csv_t csv;
    bool is_adjusted = csv_read(path, &csv) && csv_column(csv.rows, "earned") != NO_COLUMN &&
                       csv_column(csv.rows, "adjustment") != NO_COLUMN;

    csv_free(&csv);
    return is_adjusted;
}

bool gradebook_write(const class_t *class)
{
    SCOPED char *text = gradebook_text(class);
    SCOPED_STRINGS strings_t rows = {0};

    for (size_t i = 0; i < class->roster.count; i++) {
        const student_t *it = &class->roster.students[i];
        const char *name = it->upload_count ? it->uploads[0].name.student : it->name;

        if (!text_equal(class->marks[i].status, STATUS_UNGRADED) &&
            (it->upload_count || !isnan(class->marks[i].grade)))
            strings_addf(&rows, "%s/%s/%s", it->folder, name, it->id);
    }
    return results_replace_gradebook(class->grading.settings->output, text, &rows);
}

/*
 * Canvas gets its own first columns and the one assignment, so no other is touched. A student with
 * no grade keeps the cell that the export had, since to Canvas a blank means "remove the grade".
 */
#include "gradebook/upload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/archive.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/table.h"
#include "roster/old_results.h"

/* For each row of the sheet; NAN for none. The caller frees them. */
static double *grades_by_row(const class_t *class)
{
    double *grades = allocate(class->sheet.csv.count, sizeof *grades);

    for (size_t i = 0; i < class->sheet.csv.count; i++)
        grades[i] = NAN;
    for (size_t i = 0; i < class->roster.count; i++)
        if (class->roster.students[i].person)
            grades[class->roster.students[i].person->row] = class->marks[i].grade;
    return grades;
}

static void add_platforms_rows(table_t *table, const sheet_t *sheet, const double *grades)
{
    for (size_t i = 0; i < sheet->csv.count; i++) {
        for (size_t k = 0; k <= sheet->last_kept || k <= sheet->grade_column; k++) {
            const char *cell = csv_cell(&sheet->csv.rows[i], k);
            double old_grade;

            if (k == sheet->grade_column && !isnan(grades[i]))
                table_number(table, grades[i], 2, "");
            else if (k == sheet->grade_column && csv_number(cell, &old_grade))
                table_number(table, old_grade, 2, "");
            else if (k == sheet->grade_column || k <= sheet->last_kept)
                table_text(table, PLAIN, "%s", cell);
        }
        if (i == 0)
            table_end_row(table);
    }
}

static void add_plain_rows(table_t *table, const sheet_t *sheet, const double *grades,
                           const char *heading)
{
    table_headings(table, "id|name");
    table_text(table, PLAIN, "%s", heading ? heading : "grade");
    table_end_row(table);
    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        table_text(table, PLAIN, "%s", it->id);
        table_text(table, PLAIN, "%s", it->name);
        table_number(table, grades[it->row], 2, "");
    }
}

/* Moodle ignores the name, so long as it has no underscore, and goes by the number. */
static bool copy_feedback(const student_t *student, const char *output, const char *folder)
{
    SCOPED char *name = text_format("%.60s", student->person->name);
    SCOPED char *from = text_format("%s/%s/feedback.txt", output, student->folder);

    for (char *at = name; *at; at++)
        if (!strchr(" abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", *at))
            *at = 'x';

    SCOPED char *to =
        text_format("%s/%s_%.*s_assignsubmission_file_feedback.txt", folder, name,
                    (int)strspn(student->person->id, "0123456789"), student->person->id);

    return file_copy(from, to);
}

static bool write_moodles_feedback(const class_t *class)
{
    const char *output = class->grading.settings->output;
    SCOPED char *folder = path_join(output, MOODLE_FOLDER), *zip = text_format("%s.zip", folder);

    folder_remove(folder);
    if (!folder_make(folder))
        return false;
    for (size_t i = 0; i < class->roster.count; i++) {
        const student_t *student = &class->roster.students[i];
        const mark_t *mark = &class->marks[i];
        bool has_news = !isnan(mark->grade) || mark->adjustment.comment;

        if (student->person && has_news && !text_equal(mark->status, STATUS_UNGRADED) &&
            !copy_feedback(student, output, folder))
            return false;
    }
    return archive_write(ARCHIVE_ZIP, folder, zip);
}

static void warn_of_scale(const class_t *class, const double *grades)
{
    const sheet_t *sheet = &class->sheet;
    double ours = full_marks(&class->grading.settings->scoring);
    size_t above = 0;

    for (size_t i = 0; i < sheet->csv.count; i++)
        if (grades[i] > sheet->full_marks + 0.005)
            above++;
    if (!isnan(sheet->full_marks) && sheet->full_marks != ours)
        warning("the platform's assignment is out of %g, and these grades are out of %g; set "
                "correctness-points and performance-points to match",
                sheet->full_marks, ours);
    if (above && sheet->kind == SHEET_MOODLE)
        warning("Moodle will pass over each grade above its maximum of %g, and so over %zu",
                sheet->full_marks, above);
}

bool upload_write(const class_t *class)
{
    const sheet_t *sheet = &class->sheet;
    const settings_t *settings = class->grading.settings;
    double *grades = grades_by_row(class);
    SCOPED_TABLE table_t table = {0};

    if (sheet->kind == SHEET_PLAIN)
        add_plain_rows(&table, sheet, grades, settings->course.roster_column);
    else
        add_platforms_rows(&table, sheet, grades);
    warn_of_scale(class, grades);
    free(grades);

    /* Canvas would take a byte order mark for a part of the first heading. */
    SCOPED char *text = table_as_csv(&table, sheet->kind != SHEET_CANVAS);
    SCOPED char *path = path_join(settings->output, UPLOAD);

    if (!file_write_text(path, text))
        return false;
    return sheet->kind != SHEET_MOODLE || write_moodles_feedback(class);
}

/*
 * To Canvas a blank means "remove the grade", a number ends an excuse, and any member's cell goes
 * to a whole group. Every platform leaves an absent row alone. So a row goes back only with a
 * grade from this run.
 */
#include "gradebook/upload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/archive.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/table.h"
#include "course/results.h"

#define HISTORY ".uploaders"

/* Whether this run has a grade for the student at that index, who is on the sheet. */
static bool is_graded(const class_t *class, size_t index)
{
    const student_t *student = &class->roster.students[index];
    size_t only = class->only;

    if (!student->person || isnan(class->marks[index].grade))
        return false;
    return only == NOBODY || index == only || student->sender == only;
}

/*
 * Whether the platform's cell must stay. It may be a word, such as EX for excused. And a number is
 * replaced only for one who is in this run, by an upload or by --only.
 */
static bool keeps_cell(const class_t *class, size_t index)
{
    const student_t *student = &class->roster.students[index];
    const char *cell = student->person->cell;

    if (cell[strspn(cell, "0123456789.,-' ")])
        return true;
    return *cell && student->upload_count == 0 && student->sender == NOBODY && index != class->only;
}

static bool is_sent(const class_t *class, size_t index)
{
    return is_graded(class, index) && !keeps_cell(class, index);
}

/* The columns that the platform wants, of one of its rows. With NAN, the grade's cell stays too. */
static void add_platforms_row(table_t *table, const sheet_t *sheet, const csv_row_t *row,
                              double grade)
{
    for (size_t i = 0; i < sheet->csv.rows[0].cells.count; i++) {
        if (i == sheet->grade_column && !isnan(grade))
            table_number(table, grade, 2, "");
        else if (i == sheet->grade_column || sheet->goes_back[i])
            table_text(table, PLAIN, "%s", csv_cell(row, i));
    }
    table_end_row(table);
}

static char *upload_text(const class_t *class)
{
    const sheet_t *sheet = &class->sheet;
    const char *heading = class->grading.settings->course.roster_column;
    table_t table = {0};

    if (sheet->kind == SHEET_PLAIN) {
        table_headings(&table, "id|name");
        table_text(&table, PLAIN, "%s", heading ? heading : "grade");
        table_end_row(&table);
    } else { /* the headings, and Canvas's "Points Possible" */
        for (const csv_row_t *row = sheet->csv.rows; row < sheet->people[0].row; row++)
            add_platforms_row(&table, sheet, row, NAN);
    }
    for (const person_t *it = sheet->people; it < sheet->people + sheet->count; it++) {
        size_t index = student_of(&class->roster, it);

        if (!is_sent(class, index))
            continue;
        if (sheet->kind == SHEET_PLAIN) {
            table_text(&table, PLAIN, "%s", it->id);
            table_text(&table, PLAIN, "%s", it->name);
            table_number(&table, class->marks[index].grade, 2, "");
        } else {
            add_platforms_row(&table, sheet, it->row, class->marks[index].grade);
        }
    }
    /* Canvas would take a byte order mark for a part of the first heading. */
    return table_as_csv(&table, sheet->kind != SHEET_CANVAS);
}

/* Moodle ignores the name, so long as it has no underscore, and goes by the number. */
static bool copy_feedback(const student_t *student, const char *output, const char *folder)
{
    char *name = text_format("%.60s", student->person->name);
    char *from = text_format("%s/%s/" FEEDBACK, output, student->folder);

    for (char *at = name; *at; at++)
        if (!strchr(" abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", *at))
            *at = 'x';

    char *to = text_format("%s/%s_%.*s_assignsubmission_file_feedback.txt", folder, name,
                           (int)strspn(student->person->id, "0123456789"), student->person->id);

    return file_copy(from, to);
}

static bool write_moodles_feedback(const class_t *class)
{
    const char *output = class->grading.settings->output;
    char *scratch = cleanup_new_folder(NULL);
    size_t size;

    if (!scratch)
        return false;

    char *folder = path_join(scratch, "files"), *zip = path_join(scratch, MOODLE_FEEDBACK);

    if (!folder_make(folder))
        return false;
    for (size_t i = 0; i < class->roster.count; i++)
        if (is_sent(class, i) && !text_equal(class->marks[i].status, STATUS_UNGRADED) &&
            !copy_feedback(&class->roster.students[i], output, folder))
            return false;

    char *bytes = archive_write(ARCHIVE_ZIP, folder, zip) ? file_read(zip, SIZE_MAX, &size) : NULL;

    return bytes && results_write(output, MOODLE_FEEDBACK, bytes, size);
}

static void warn_of_scale(const class_t *class)
{
    const sheet_t *sheet = &class->sheet;
    double ours = full_marks(&class->grading.settings->scoring);
    size_t above = 0;

    for (size_t i = 0; i < class->roster.count; i++)
        if (is_sent(class, i) && class->marks[i].grade > sheet->full_marks)
            above++;
    if (!isnan(sheet->full_marks) && sheet->full_marks != ours)
        warning("the platform's assignment is out of %g, and these grades are out of %g; set "
                "correctness-points and performance-points to match",
                sheet->full_marks, ours);
    if (above && sheet->kind == SHEET_MOODLE)
        warning("Moodle will pass over each grade above its maximum of %g, and so over %zu",
                sheet->full_marks, above);
}

strings_t upload_history(const char *results)
{
    char *lines = file_read(path_join(results, HISTORY), SIZE_MAX, NULL);
    strings_t ids = {0};

    strings_split(&ids, lines ? lines : "", "\n");
    return ids;
}

static bool extend_history(const class_t *class)
{
    strings_t ids = {0};

    strings_add_all(&ids, &class->graded_before);
    for (size_t i = 0; i < class->roster.count; i++)
        if (is_graded(class, i) && class->marks[i].record && !class->marks[i].is_partner)
            strings_add_once(&ids, class->roster.students[i].person->id);
    return ids.count == 0 || file_write_text(path_join(class->grading.settings->output, HISTORY),
                                             strings_join(&ids, "\n"));
}

bool upload_write(const class_t *class)
{
    char *text = upload_text(class);

    warn_of_scale(class);
    if (!results_write(class->grading.settings->output, UPLOAD, text, strlen(text)) ||
        !extend_history(class))
        return false;
    return class->sheet.kind != SHEET_MOODLE || write_moodles_feedback(class);
}

/* Whether the upload would put this student's grade in place of another number. */
static bool replaces_grade(const class_t *class, size_t index)
{
    double old;

    if (!is_sent(class, index) || !*class->roster.students[index].person->cell)
        return false;
    return !csv_number(class->roster.students[index].person->cell, &old) ||
           fabs(old - class->marks[index].grade) > 0.001;
}

void upload_describe(const class_t *class, FILE *stream)
{
    size_t sent = 0, replaced = 0;

    for (size_t i = 0; i < class->roster.count; i++)
        if (is_sent(class, i))
            sent++;
    fprintf(stream, "\n" UPLOAD " has grades for %zu of the %zu on the roster.\n", sent,
            class->sheet.count);
    for (size_t i = 0; i < class->roster.count; i++) {
        const person_t *person = class->roster.students[i].person;

        if (is_graded(class, i) && keeps_cell(class, i))
            print_line(stream, "  It leaves %s (%s) at %s.", person->name, person->id,
                       person->cell);
        if (!replaces_grade(class, i))
            continue;
        print_line(stream, "  It replaces the %s of %s (%s) with %.2f.", person->cell, person->name,
                   person->id, class->marks[i].grade);
        replaced++;
    }
    if (replaced && class->sheet.is_translated)
        fputs("  Moodle reads dates only in English. For it to replace a grade, allow it to update "
              "records that are newer than the worksheet.\n",
              stream);
}

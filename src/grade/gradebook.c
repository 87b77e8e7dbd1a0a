/* What is written for the class as a whole. */
#include "grade/grade_private.h"

#include <assert.h>
#include <string.h>

/* ---- Partners and the absent ---- */

/* Gives a member of a group or a team the sender's result, without the sender's adjustment. */
static bool mark_partner(const class_t *class, size_t index)
{
    const student_t *student = &class->roster.students[index];
    mark_t *mark = &class->marks[index];

    assert(student->sender < class->roster.count && student->sender != index);
    *mark = class->marks[student->sender];
    mark->note = text_format("in the team of %s", class->roster.students[student->sender].folder);
    mark->grade = mark->earned;
    mark->is_partner = true;
    return mark_publish(&class->grading, student, mark);
}

/* The files whose `team` names one student. */
typedef struct {
    size_t sender;   /* of the last */
    strings_t teams; /* the folders of all */
} team_claim_t;

/* Claims each student whom the sender's file names in its `team`. */
static void add_team_claims(const class_t *class, size_t sender, team_claim_t *claims)
{
    mark_t *mark = &class->marks[sender];

    for (size_t i = 0; mark->record && i < mark->team.count; i++) {
        const person_t *person = match_person(&class->sheet, mark->team.items[i]);

        if (person) {
            team_claim_t *claim = &claims[student_of(&class->roster, person)];

            claim->sender = sender;
            strings_add_once(&claim->teams, class->roster.students[sender].folder);
        } else if (mark->team.count > 1 && class->grading.settings->course.teams) {
            mark_add_note(mark, "its team has '%.60s', who is not on the roster",
                          mark->team.items[i]);
        }
    }
}

/* Why a string in a classmate's file is not enough to give this student a grade; or NULL. */
static const char *objection_to(const class_t *class, const student_t *student,
                                const team_claim_t *claim)
{
    if (!class->grading.settings->course.teams)
        return "which counts only under --teams";
    if (claim->teams.count > 1)
        return "so given neither's grade";
    if (strings_contain(&class->graded_before, student->person->id))
        return "but an earlier run graded a file of their own";
    if (*student->person->cell)
        return "but has a grade on the platform already";
    if (class->marks[claim->sender].earned == 0)
        return "whose file earns nothing";
    return NULL;
}

/* For a student who sent no allocator, and is in no group. */
static bool mark_by_team(class_t *class, size_t index, const team_claim_t *claim)
{
    student_t *student = &class->roster.students[index];
    mark_t *mark = &class->marks[index];

    if (claim->teams.count) {
        const char *objection = objection_to(class, student, claim);

        if (!objection) {
            student->sender = claim->sender;
            return mark_partner(class, index);
        }
        mark_add_note(mark, "named in the team of %s, %s", strings_join(&claim->teams, " and "),
                      objection);
        mark->is_doubted = true;
    }
    if (student->upload_count > 0)
        return true;
    mark_set_status(mark, STATUS_MISSING, NAN);
    if (!mark->note)
        mark_add_note(mark, "no upload was matched to this student");
    return mark_publish(&class->grading, student, mark);
}

bool partners_mark(class_t *class)
{
    team_claim_t *claims = allocate(class->roster.count, sizeof *claims);

    for (size_t i = 0; i < class->roster.count && class->sheet.count; i++)
        add_team_claims(class, i, claims);
    for (size_t i = 0; i < class->roster.count; i++) {
        const student_t *student = &class->roster.students[i];

        if (student->sender != NOBODY) {
            if (!mark_partner(class, i))
                return false;
        } else if (!student->upload_count || text_equal(class->marks[i].status, STATUS_MISSING)) {
            if (!mark_by_team(class, i, &claims[i]))
                return false;
        }
    }
    return true;
}

/* ---- gradebook.csv ---- */

static void add_adjustment(table_t *table, const adjustment_t *adjustment, const mark_t *mark)
{
    double change = mark->grade - (isnan(mark->earned) ? 0 : mark->earned);

    table_number(table, mark->earned, 2, "");
    table_number(table, adjustment->sets || adjustment->adds ? change : NAN, 2, "");
    table_text(table, PLAIN, "%s", adjustment->comment ? adjustment->comment : "");
}

/* With any adjustment, they add up to the grade. One that the instructor set has no other part. */
static void add_parts(table_t *table, const mark_t *mark, const scoring_t *scoring)
{
    bool is_shown = !isnan(mark->earned) || isnan(mark->grade);

    table_number(table, is_shown ? mark->parts.correctness : NAN, 2, "");
    table_number(table, is_shown ? mark->parts.performance : NAN, 2, "");
    if (scoring->checker_points)
        table_number(table, mark->parts.checker, 2, "");
}

static char *gradebook_text(const class_t *class)
{
    static const char *const late[] = {[LATENESS_UNKNOWN] = "", [ON_TIME] = "no", [LATE] = "yes"};
    const roster_t *roster = &class->roster;
    const scoring_t *scoring = &class->grading.settings->scoring;
    bool is_adjusted = class->grading.settings->course.adjustments != NULL;
    table_t table = {0};

    table_headings(&table, "folder|student|id|late|status|traces_passed|traces|utilization|"
                           "speed_ratio|score|grade|bits|file|note");
    if (is_adjusted)
        table_headings(&table, "earned|adjustment|comment");
    table_headings(&table, scoring->checker_points ? "correctness|performance|checker"
                                                   : "correctness|performance");
    table_end_row(&table);
    for (size_t i = 0; i < roster->count; i++) {
        const student_t *student = &roster->students[i];
        const mark_t *mark = &class->marks[i];
        const char *const texts[] = {student->folder, student->name, student->id,
                                     late[mark->lateness], mark->status};

        for (size_t k = 0; k < COUNT(texts); k++)
            table_text(&table, PLAIN, "%s", texts[k]);
        table_number(&table, mark->passes, 0, "");
        table_number(&table, (double)class->grading.jobs.count, 0, "");
        table_number(&table, mark->utilization, 4, "");
        table_number(&table, mark->speed_ratio, 4, "");
        table_number(&table, mark->score, 2, "");
        table_number(&table, mark->grade, 2, "");
        table_number(&table, mark->bits, 0, "");
        table_text(&table, PLAIN, "%s", mark->file ? mark->file : "");
        table_text(&table, PLAIN, "%s", mark->note ? mark->note : "");
        if (is_adjusted)
            add_adjustment(&table, &student->adjustment, mark);
        add_parts(&table, mark, scoring);
    }
    return table_as_csv(&table, true);
}

bool gradebook_is_adjusted(const char *folder)
{
    csv_t csv;

    if (!csv_read(path_join(folder, GRADEBOOK), &csv))
        return false;
    return csv_column(csv.rows, "earned") != NO_COLUMN &&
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
    csv_t old;
    double grade;

    if (!csv_read(path_join(class->grading.settings->output, GRADEBOOK), &old))
        return false;

    size_t column = csv_column(old.rows, "grade");

    for (const csv_row_t *row = old.rows + 1; row < old.rows + old.count; row++)
        if (csv_number(csv_cell(row, column), &grade) && grade != grade_of(class, csv_cell(row, 0)))
            return true;
    return false;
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

/* ---- upload.csv ---- */

/*
 * To Canvas a blank means "remove the grade", a number ends an excuse, and any member's cell goes
 * to a whole group. Every platform leaves an absent row alone. So a row goes back only with a
 * grade from this run.
 */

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

    if (sheet->platform == LAYOUT_NONE) {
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
        if (sheet->platform == LAYOUT_NONE) {
            table_text(&table, PLAIN, "%s", it->id);
            table_text(&table, PLAIN, "%s", it->name);
            table_number(&table, class->marks[index].grade, 2, "");
        } else {
            add_platforms_row(&table, sheet, it->row, class->marks[index].grade);
        }
    }
    return table_as_csv(&table, sheet->wants_mark);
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
    if (!archive_write(ARCHIVE_ZIP, folder, zip))
        return false;

    char *bytes = file_read(zip, SIZE_MAX, &size);

    return bytes && results_write(output, MOODLE_FEEDBACK, bytes, size);
}

/* Warns if the platform's full marks are not ours. */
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
    if (above && sheet->platform == LAYOUT_MOODLE)
        warning("Moodle will pass over each grade above its maximum of %g, and so over %zu",
                sheet->full_marks, above);
}

strings_t upload_history(const char *results)
{
    strings_t ids = {0};

    strings_split(&ids, results_read(results, HISTORY), "\n");
    return ids;
}

/* Adds this run's students to what upload_history() will give. */
static bool extend_history(const class_t *class)
{
    strings_t ids = {0};

    strings_add_all(&ids, &class->graded_before);
    for (size_t i = 0; i < class->roster.count; i++)
        if (is_graded(class, i) && class->marks[i].record && !class->marks[i].is_partner)
            strings_add_once(&ids, class->roster.students[i].person->id);
    if (ids.count == 0)
        return true;
    return file_write_text(path_join(class->grading.settings->output, HISTORY),
                           strings_join(&ids, "\n"));
}

bool upload_write(const class_t *class)
{
    char *text = upload_text(class);

    assert(class->sheet.count > 0);
    warn_of_scale(class);
    if (!results_write(class->grading.settings->output, UPLOAD, text, strlen(text)) ||
        !extend_history(class))
        return false;
    return class->sheet.platform != LAYOUT_MOODLE || write_moodles_feedback(class);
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

/* The gradebook as a CSV file, and its summary for the terminal. */
#include "course/gradebook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/table.h"
#include "course/results.h"
#include "judge/result.h"

enum { BINS = 10, NAMES_SHOWN = 3 };

static char *gradebook_text(const grading_t *grading, const roster_t *roster, const mark_t *marks)
{
    SCOPED_TABLE table_t table = {0};
    char *text;
    size_t size;
    FILE *stream = must_have(open_memstream(&text, &size));

    table_headings(&table, "folder|student|id|late|status|traces_passed|traces|utilization|"
                           "speed_ratio|score|grade|bits|file|note");
    table_end_row(&table);
    for (size_t i = 0; i < roster->count; i++) {
        const student_t *student = &roster->students[i];
        const mark_t *mark = &marks[i];
        const char *const texts[] = {student->folder, student->name, student->id,
                                     mark->late ? "yes" : "no", mark->status};

        for (size_t k = 0; k < COUNT(texts); k++)
            table_text(&table, PLAIN, "%s", texts[k]);
        table_number(&table, mark->passes, 0, "");
        table_number(&table, (double)grading->suite->count, 0, "");
        table_number(&table, mark->utilization, 4, "");
        table_number(&table, mark->speed_ratio, 4, "");
        table_number(&table, mark->score, 2, "");
        table_number(&table, mark->grade, 2, "");
        table_number(&table, mark->bits, 0, "");
        table_text(&table, PLAIN, "%s", mark->file ? mark->file : "");
        table_text(&table, PLAIN, "%s", mark->note ? mark->note : "");
    }
    fputs(BYTE_ORDER_MARK, stream); /* without it, Excel misreads every name beyond ASCII */
    table_print_csv(&table, stream);
    fclose(stream);
    return must_have(text);
}

bool gradebook_write(const grading_t *grading, const roster_t *roster, const mark_t *marks)
{
    SCOPED char *text = gradebook_text(grading, roster, marks);
    SCOPED_STRINGS strings_t rows = {0};

    for (const student_t *it = roster->students; it < roster->students + roster->count; it++)
        strings_addf(&rows, "%s/%s/%s", it->folder, it->name, it->id);
    return results_replace_gradebook(grading->settings->output, text, &rows);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    if (x == y)
        return 0;
    return x < y ? -1 : 1;
}

/* `grades` is sorted, and not empty. */
static void print_distribution(const double *grades, size_t count, double most, FILE *stream)
{
    size_t bins[BINS] = {0}, tallest = 1;
    double sum = 0;
    SCOPED_TABLE table_t table = {0};

    for (size_t i = 0; i < count; i++) {
        size_t bin = BINS - 1;

        if (grades[i] < most)
            bin = (size_t)(BINS * grades[i] / most);
        bins[bin]++;
        if (bins[bin] > tallest)
            tallest = bins[bin];
        sum += grades[i];
    }
    fprintf(stream, "\nGrades out of %.0f: mean %.1f, median %.1f\n", most, sum / (double)count,
            (grades[(count - 1) / 2] + grades[count / 2]) / 2);
    table_headings(&table, ">from|>students");
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (int i = BINS - 1; i >= 0; i--) {
        table_text(&table, PLAIN, "%g", most * i / BINS);
        table_count(&table, bins[i]);
        table_bar(&table, bins[i], tallest);
    }
    table_print(&table, stream);
}

typedef struct {
    const char *status;
    size_t count;
    char *names;
} tally_t;

static int commonest_first(const void *a, const void *b)
{
    const tally_t *x = a, *y = b;

    if (x->count == y->count)
        return strcmp(x->status, y->status);
    return x->count > y->count ? -1 : 1;
}

static void print_failures(const roster_t *roster, const mark_t *marks, FILE *stream)
{
    tally_t *tallies = allocate(roster->count, sizeof *tallies);
    size_t kinds = 0;
    SCOPED_TABLE table_t table = {0};

    for (size_t i = 0; i < roster->count; i++) {
        tally_t *tally = tallies;

        if (text_equal(marks[i].status, verdict_name(VERDICT_VALID)))
            continue;
        while (tally->status && !text_equal(tally->status, marks[i].status))
            tally++;
        if (!tally->status)
            kinds++;
        tally->status = marks[i].status;
        tally->count++;
        if (tally->count == 1)
            tally->names = text_copy(roster->students[i].folder);
        else if (tally->count <= NAMES_SHOWN)
            text_append(&tally->names, ", %s", roster->students[i].folder);
        else if (tally->count == NAMES_SHOWN + 1)
            text_append(&tally->names, ", ...");
    }
    qsort(tallies, kinds, sizeof *tallies, commonest_first);
    table_headings(&table, "most common failures|>students|such as");
    table_end_row(&table);
    for (size_t i = 0; i < kinds; i++) {
        table_text(&table, PLAIN, "  %s", tallies[i].status);
        table_count(&table, tallies[i].count);
        table_text(&table, PLAIN, "%s", tallies[i].names);
        free(tallies[i].names);
    }
    if (kinds) {
        fputc('\n', stream);
        table_print(&table, stream);
    }
    free(tallies);
}

/* These grades rest on a timing, and their sources deserve a look. */
static void print_bounded(const roster_t *roster, const mark_t *marks, FILE *stream)
{
    SCOPED_STRINGS strings_t folders = {0};

    for (size_t i = 0; i < roster->count; i++)
        if (marks[i].bounded)
            strings_add(&folders, roster->students[i].folder);

    SCOPED char *list = strings_join(&folders, ", ");

    if (list)
        fprintf(stream, "\nSpeed bounded by the clock: %s\n", text_defuse(list));
}

void gradebook_summarize(const grading_t *grading, const roster_t *roster, const mark_t *marks,
                         FILE *stream)
{
    const scoring_t *scoring = &grading->settings->scoring;
    double most = (double)(scoring->correctness_points + scoring->performance_points);
    double *grades = allocate(roster->count, sizeof *grades);
    size_t graded = 0, reused = 0;
    SCOPED char *ignored = strings_join(&roster->ignored, ", ");
    SCOPED char *wrappers = strings_join(&roster->wrappers, ", ");

    for (size_t i = 0; i < roster->count; i++) {
        if (!isnan(marks[i].grade))
            grades[graded++] = marks[i].grade;
        if (marks[i].reused)
            reused++;
    }
    qsort(grades, graded, sizeof *grades, ascending);
    fprintf(stream, "%zu students on %zu traces; %zu unchanged since the last run.\n",
            roster->count, grading->suite->count, reused);
    if (wrappers)
        fprintf(stream, "Looked for students inside: %s\n", text_defuse(wrappers));
    if (ignored)
        fprintf(stream, "Not graded, as they are nobody's: %s\n", text_defuse(ignored));
    if (graded)
        print_distribution(grades, graded, most, stream);
    print_failures(roster, marks, stream);
    print_bounded(roster, marks, stream);
    free(grades);
}

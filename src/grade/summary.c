/* What `grade` prints when it is done. */
#include "grade/grade_private.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"

enum { BINS = 10, NAMES_SHOWN = 3 };

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    if (x == y)
        return 0;
    return x < y ? -1 : 1;
}

/* ---- Figures ---- */

/* `grades` is sorted, and not empty. */
static void print_distribution(const double *grades, size_t count, double most, FILE *stream)
{
    size_t bins[BINS] = {0}, tallest = 1;
    double sum = 0;
    table_t table = {0};

    assert(count > 0 && grades[0] >= 0);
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

/* The class's utilization or speed on one trace, or with WHOLE_SUITE each valid file's mean. */
typedef struct {
    double *values; /* in order */
    size_t count, judged;
} sample_t;

#define WHOLE_SUITE SIZE_MAX

static sample_t sample_of(const class_t *class, size_t trace, measure_t measure)
{
    sample_t sample = {.values = allocate(class->roster.count, sizeof *sample.values)};

    for (const mark_t *it = class->marks; it < class->marks + class->roster.count; it++) {
        if (!it->record || it->is_partner)
            continue;

        const score_t *figures = &it->record->score;
        const figures_t *job = trace == WHOLE_SUITE ? NULL : &figures->card.rows[trace];

        sample.judged++;
        if (job && job->verdict == VERDICT_VALID)
            sample.values[sample.count++] =
                measure == MEASURE_SPEED ? speed_ratio_of(job) : job->utilization;
        else if (!job && !figures->failures)
            sample.values[sample.count++] =
                measure == MEASURE_SPEED ? figures->speed_ratio : figures->utilization;
    }
    if (sample.count && !isnan(sample.values[0])) /* a trace with no weight is not timed */
        qsort(sample.values, sample.count, sizeof *sample.values, ascending);
    return sample;
}

/* The value that this share of the sample is below, between its two neighbours. */
static double quantile(const sample_t *sample, double share)
{
    if (sample->count == 0)
        return NAN;

    double place = share * (double)(sample->count - 1);
    double low = sample->values[(size_t)floor(place)], high = sample->values[(size_t)ceil(place)];

    return low + (high - low) * (place - floor(place));
}

static void print_traces(const class_t *class, FILE *stream)
{
    const jobs_t *jobs = &class->grading.jobs;
    table_t table = {0};
    size_t judged = 0;

    table_headings(&table, "trace|>passed|>util Q1|>median|>Q3|>speed Q1|>median|>Q3");
    table_end_row(&table);
    for (size_t i = 0; i < jobs->count; i++) {
        sample_t space = sample_of(class, i, MEASURE_UTILIZATION),
                 speed = sample_of(class, i, MEASURE_SPEED);

        judged = space.judged;
        table_text(&table, PLAIN, "  %s", jobs->items[i].name);
        table_number(&table, 100 * (double)space.count / (double)judged, 0, "%");
        for (int quarter = 1; quarter <= 3; quarter++)
            table_number(&table, 100 * quantile(&space, quarter / 4.0), 0, "%");
        for (int quarter = 1; quarter <= 3; quarter++)
            add_ratio(&table, quantile(&speed, quarter / 4.0));
    }
    if (judged) {
        fputc('\n', stream);
        table_print(&table, stream);
    }
}

/* Round numbers, a little outside the middle four fifths of the valid submissions. */
static void suggest_ranges(const class_t *class, FILE *stream)
{
    sample_t space = sample_of(class, WHOLE_SUITE, MEASURE_UTILIZATION),
             speed = sample_of(class, WHOLE_SUITE, MEASURE_SPEED);

    if (space.count && isfinite(quantile(&speed, 0.1)))
        fprintf(stream,
                "\nRanges that would spread this class: --utilization-range %.2f:%.2f "
                "--speed-range %.2g:%.2g\n",
                fmax(0, floor(20 * quantile(&space, 0.1) - 1) / 20),
                fmin(1, ceil(20 * quantile(&space, 0.9)) / 20), quantile(&speed, 0.1) / 2,
                quantile(&speed, 0.9) * 1.1);
}

/* ---- Students who deserve a look ---- */

/* Those who have one status. */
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
    table_t table = {0};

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
            text_append(&tally->names, "; %s", roster->students[i].folder);
        else if (tally->count == NAMES_SHOWN + 1)
            text_append(&tally->names, "; ...");
    }
    qsort(tallies, kinds, sizeof *tallies, commonest_first);
    table_headings(&table, "most common failures|>students|such as");
    table_end_row(&table);
    for (size_t i = 0; i < kinds; i++) {
        table_text(&table, PLAIN, "  %s", tallies[i].status);
        table_count(&table, tallies[i].count);
        table_text(&table, PLAIN, "%s", tallies[i].names);
    }
    if (kinds) {
        fputc('\n', stream);
        table_print(&table, stream);
    }
}

static bool is_scored_on_twins(const mark_t *mark)
{
    return mark->record && row_where_twins(&mark->record->card, TWINS_COUNT);
}

static bool is_overruled(const mark_t *mark)
{
    return mark->record && mark->grade == 0 && mark->earned > 0;
}

static bool is_stale(const mark_t *mark)
{
    return mark->is_stale;
}

/* Prints the label and the students whose marks it picks, if there are any. */
static void print_those(const class_t *class, bool (*picks)(const mark_t *), const char *label,
                        FILE *stream)
{
    strings_t folders = {0};

    for (size_t i = 0; i < class->roster.count; i++)
        if (picks(&class->marks[i]))
            strings_add(&folders, class->roster.students[i].folder);
    if (folders.count)
        print_line(stream, "\n%s: %s", label, strings_join(&folders, ", "));
}

static const figures_t *hidden_failure_of(const mark_t *mark)
{
    for (size_t i = 0; mark->record && i < mark->record->card.count; i++) {
        const figures_t *row = &mark->record->card.rows[i];

        if (verdict_is_failure(row->verdict) && job_is_hidden(&row->job) &&
            row->verdict != VERDICT_COMPILE_ERROR)
            return row;
    }
    return NULL;
}

/* The start of a command that judges a file by the rules of this run. */
static char *driver_with_course(const settings_t *settings)
{
    return text_format("%s%s", text_quote(program_invocation_name),
                       settings_as_flags(settings, FOR_DEBUG));
}

/* The first student whose file fails on a hidden trace, and how to see why. */
static void print_hidden_failure(const class_t *class, FILE *stream)
{
    const settings_t *settings = class->grading.settings;

    for (size_t i = 0; i < class->roster.count; i++) {
        const figures_t *failure = hidden_failure_of(&class->marks[i]);

        if (!failure || class->marks[i].is_partner)
            continue;

        char *source =
            text_format("%s/%s/source", settings->output, class->roster.students[i].folder);
        char *trace = text_format("%s/%s.rep", settings->output, failure->job.trace->name);
        char *mm = text_quote(source), *file = text_quote(trace);

        print_line(stream, "\nTo examine a failure on a hidden trace: %s --mm %s -c %s",
                   driver_with_course(settings), mm, file);
        return;
    }
}

/* ---- Rows that are held ---- */

/* Prints the line of the adjustments that would give the student this value. */
static void print_adjustment_for(const class_t *class, const student_t *student,
                                 adjust_column_t column, const char *value, FILE *stream)
{
    const char *name = student->folder;
    size_t index;

    /* An id on the sheet holds in a later run too, when the folder may not be there. */
    if (student->person && match_student(&class->roster, student->person->id, &index) &&
        &class->roster.students[index] == student)
        name = student->person->id;
    print_line(stream, "      %s", adjustments_line(&class->adjustments, name, column, value));
}

/* Whether there is an upload, or a claim by a team, of which no grade has come. */
static bool awaits_grade(const student_t *student, const mark_t *mark)
{
    if (!isnan(mark->grade) || mark->is_partner)
        return false;
    if (text_equal(mark->status, STATUS_MISSING))
        return student->upload_count > 0 || mark->is_doubted;
    return text_equal(mark->status, STATUS_HELD) || text_equal(mark->status, STATUS_UNREADABLE);
}

/* Whether the download has one folder and no other, though its archive may lie beside it. */
static bool is_only_upload(const class_t *class)
{
    size_t folders = 0;

    for (size_t i = 0; i < class->roster.count; i++)
        if (class->roster.students[i].upload_count &&
            class->roster.students[i].uploads[0].is_folder)
            folders++;
    return folders == 1 && class->roster.students[0].uploads[0].name.layout == LAYOUT_NONE;
}

/* Prints why the row is held, and each line that could settle it. */
static void print_how_to_see_twins(const class_t *class, const student_t *student, FILE *stream)
{
    char *folder = path_join(class->grading.settings->output, student->folder);

    print_line(stream, "    To see the failure: %s --audit --mm %s -c %s",
               driver_with_course(class->grading.settings), text_quote(path_join(folder, "source")),
               text_quote(path_join(folder, TWINS)));
}

static void print_held(const class_t *class, const student_t *student, const mark_t *mark,
                       FILE *stream)
{
    enum { MOST_OPTIONS = 5 };
    bool awaits = awaits_grade(student, mark);

    print_line(stream, "  %s: %s", student->folder, awaits ? mark->note : student->doubt);
    if (student->doubt)
        print_adjustment_for(class, student, ADJUST_ID, "ID", stream);
    if (awaits && text_equal(mark->status, STATUS_HELD))
        for (size_t i = 0; i < mark->options.count && i < MOST_OPTIONS; i++)
            print_adjustment_for(class, student, ADJUST_FILE, mark->options.items[i], stream);
    if (awaits)
        print_adjustment_for(class, student, ADJUST_GRADE, "GRADE", stream);
    if (awaits && mark->fails_twins)
        print_how_to_see_twins(class, student, stream);
    if (mark->options.count > 1 && student->uploads[0].is_folder && is_only_upload(class))
        fputs("    If this folder holds the whole class, give it as DIR instead.\n", stream);
}

void summary_print_held(const class_t *class, FILE *stream)
{
    size_t held = 0;

    for (size_t i = 0; i < class->roster.count; i++) {
        OWN_ARENA;
        const student_t *student = &class->roster.students[i];

        if (!awaits_grade(student, &class->marks[i]) && !student->doubt)
            continue;
        if (held++ == 0)
            fprintf(
                stream,
                "\nHeld for you to settle. For each, add one of the lines shown to the file that "
                "--adjustments names,\nwith your own ID or GRADE, and grade again. The file's "
                "first line must be: %s\n",
                adjustments_headings(&class->adjustments));
        print_held(class, student, &class->marks[i], stream);
    }
}

/* ---- The whole ---- */

void summary_print(const class_t *class, FILE *stream)
{
    const grading_t *grading = &class->grading;
    const roster_t *roster = &class->roster;
    const mark_t *marks = class->marks;
    double *grades = allocate(roster->count, sizeof *grades);
    size_t graded = 0, reused = 0;
    char *ignored = strings_join(&class->download.ignored, ", ");
    char *wrappers = strings_join(&class->download.wrappers, ", ");

    for (size_t i = 0; i < roster->count; i++) {
        if (!isnan(marks[i].grade) && !roster->students[i].is_group)
            grades[graded++] = marks[i].grade;
        if (marks[i].reused)
            reused++;
    }
    qsort(grades, graded, sizeof *grades, ascending);
    fprintf(stream, "%zu student%s on %zu trace%s; %zu unchanged since the last run.\n",
            roster->count, roster->count == 1 ? "" : "s", grading->jobs.count,
            grading->jobs.count == 1 ? "" : "s", reused);
    if (wrappers)
        print_line(stream, "Looked for students inside: %s", wrappers);
    if (ignored)
        print_line(stream, "Not graded, as they are nobody's: %s", ignored);
    if (graded)
        print_distribution(grades, graded, full_marks(&grading->settings->scoring), stream);
    print_traces(class, stream);
    suggest_ranges(class, stream);
    print_failures(roster, marks, stream);
    print_hidden_failure(class, stream);
    print_those(class, is_scored_on_twins, "Scored on twins, so look for a table of answers",
                stream);
    print_those(class, is_overruled, "Given 0 by the adjustments, though their file earns more",
                stream);
    print_those(class, is_stale, "Out of date, until you grade without --only", stream);
}

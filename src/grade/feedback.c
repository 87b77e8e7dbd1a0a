/* What a student is told: in files, or through a grading platform. */
#include "grade/grade_private.h"

#include <string.h>

#include "report/report.h"

#define AS_WRITTEN ".feedback" /* a copy of what we wrote, to tell what others have added */

enum { MAX_FEEDBACK_BYTES = 64 << 20 };

static void print_adjustment(const adjustment_t *adjustment, FILE *stream)
{
    if (adjustment->sets)
        fprintf(stream, "The instructor set the grade to %g.\n", adjustment->grade);
    if (adjustment->adds)
        fprintf(stream, "The instructor's points: %+g\n", adjustment->points);
    if (adjustment->comment)
        fprintf(stream, "Comment: %s\n", adjustment->comment);
}

static char *feedback_text(const student_t *student, const mark_t *mark, const settings_t *settings)
{
    char *text;
    FILE *stream = text_stream(&text);

    fprintf(stream, "File: %s%s\nStatus: %s\n", mark->file ? mark->file : "none",
            mark->lateness == LATE ? " (late)" : "", mark->status);
    if (mark->note)
        fprintf(stream, "Note: %s\n", mark->note);
    if (!isnan(mark->grade))
        fprintf(stream, "Grade: %.2f of %.0f\n", mark->grade, full_marks(&settings->scoring));
    print_adjustment(&student->adjustment, stream);
    if (mark->record) {
        fprintf(stream, "\n%s", mark->record->report);
        report_conclusion(&mark->record->score, settings, stream);
    }
    fclose(stream);
    return text_defuse(text);
}

static char *json_of(const student_t *student, const mark_t *mark, const settings_t *settings)
{
    char *text;
    json_t json = {.stream = text_stream(&text)};

    json_open(&json, NULL, '{');
    json_text(&json, "student", student->name);
    json_text(&json, "id", student->id);
    if (mark->lateness == LATENESS_UNKNOWN)
        json_literal(&json, "late", "null");
    else
        json_bool(&json, "late", mark->lateness == LATE);
    json_text(&json, "status", mark->status);
    json_text(&json, "file", mark->file);
    json_text(&json, "remark", mark->note);
    if (student->adjustment.sets || student->adjustment.adds)
        json_number(&json, "earned", mark->earned);
    if (student->adjustment.comment)
        json_text(&json, "comment", student->adjustment.comment);
    if (mark->record) {
        score_t adjusted = mark->record->score;

        adjusted.grade = mark->grade;
        report_json_points(&adjusted, settings, &json);
        fputs(mark->record->json, json.stream);
    } else {
        json_integer(&json, "format", RESULT_FORMAT);
        json_bool(&json, "valid", false);
        json_number(&json, "score", mark->score);
        json_number(&json, "grade", mark->grade);
        json_literal(&json, "traces", "[]");
    }
    json_close(&json, '}');
    fclose(json.stream);
    return text;
}

/* Words that were added at its end stay there. After any other edit, the old file is set aside. */
static bool replace_feedback(const char *folder, const char *text)
{
    char *path = path_join(folder, FEEDBACK), *copy_path = path_join(folder, AS_WRITTEN);
    char *old = file_read(path, MAX_FEEDBACK_BYTES, NULL);
    char *written = file_read(copy_path, MAX_FEEDBACK_BYTES, NULL);
    const char *added = "";

    if (old && written && text_equal(written, text))
        return true;
    if (old && written && text_starts(old, written))
        added = old + strlen(written);
    else if (old && text_starts(old, text)) /* a run was killed between the two files */
        added = old + strlen(text);
    else if (!results_set_aside(folder, FEEDBACK, MAY_BE_EDITED))
        return false;
    return file_write_text(path, text_format("%s%s", text, added)) &&
           file_write_text(copy_path, text);
}

bool feedback_write(const char *folder, const student_t *student, const mark_t *mark,
                    const settings_t *settings)
{
    char *json = json_of(student, mark, settings), *body = feedback_text(student, mark, settings);

    if (!results_write(folder, RESULT, json, strlen(json)))
        return false;
    return replace_feedback(folder,
                            text_defuse(text_format("Student: %s\n%s", student->name, body)));
}

/* Gradescope reads an output as HTML unless it is told otherwise, and would swallow <stdio.h>. */
static void write_output(json_t *json, const char *text)
{
    json_text(json, "output", text);
    json_text(json, "output_format", "text");
}

/* One part of the grade, as a platform lists it. */
typedef struct {
    const char *name;
    double points, most;
    bool passed;
    char *output;
} listed_part_t;

/* Returns how many the course has. */
static size_t list_parts(listed_part_t parts[3], const mark_t *mark, const score_t *score)
{
    const scoring_t *scoring = score->card.scoring;
    bool valid = text_equal(mark->status, verdict_name(VERDICT_VALID));
    double share = score->card.checker_share;

    parts[0] = (listed_part_t){
        "Correctness", mark->parts.correctness, (double)scoring->correctness_points, valid,
        text_format("%.0f of %zu traces passed", mark->passes, score->card.count)};
    parts[1] =
        (listed_part_t){"Performance", mark->parts.performance, (double)scoring->performance_points,
                        valid, text_format("Perf index %.1f of 100", mark->score)};
    parts[2] = (listed_part_t){"Checker", mark->parts.checker, (double)scoring->checker_points,
                               share == 1, text_format("%.0f%% of the damage caught", 100 * share)};
    return scoring->checker_points ? 3 : 2;
}

static void write_leader(json_t *json, const char *name, double value)
{
    json_open(json, NULL, '{');
    json_text(json, "name", name);
    json_number(json, "value", isnan(value) ? 0 : round(100 * value) / 100);
    json_close(json, '}');
}

static void write_gradescope(const mark_t *mark, const score_t *score, const char *text,
                             FILE *stream)
{
    bool valid = text_equal(mark->status, verdict_name(VERDICT_VALID));
    listed_part_t parts[3];
    size_t count = list_parts(parts, mark, score);
    json_t json = {.stream = stream};

    json_open(&json, NULL, '{');
    json_number(&json, "score", round(100 * mark->grade) / 100);
    write_output(&json, text);
    json_open(&json, "tests", '[');
    for (const listed_part_t *it = parts; it < parts + count; it++) {
        json_open(&json, NULL, '{');
        json_text(&json, "name", it->name);
        json_number(&json, "score", it->points);
        json_number(&json, "max_score", it->most);
        json_text(&json, "status", it->passed ? "passed" : "failed");
        write_output(&json, it->output);
        json_text(&json, "visibility", "visible");
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_open(&json, "leaderboard", '[');
    write_leader(&json, "Perf index", mark->score);
    write_leader(&json, "Utilization", valid ? 100 * mark->utilization : 0);
    write_leader(&json, "Speed ratio", valid ? mark->speed_ratio : 0);
    json_close(&json, ']');
    json_close(&json, '}');
}

/* A result may have 1 MB, and JSON may spell a byte in six. */
static char *cut_for_prairielearn(const char *text)
{
    enum { MOST_BYTES = 150000 };

    return text_defuse(text_part(text, MOST_BYTES));
}

static void write_prairielearn(const mark_t *mark, const score_t *score, const char *text,
                               FILE *stream)
{
    listed_part_t parts[3];
    size_t count = list_parts(parts, mark, score);
    json_t json = {.stream = stream};

    json_open(&json, NULL, '{');
    json_number(&json, "score", fmin(1, mark->grade / fmax(1, full_marks(score->card.scoring))));
    json_text(&json, "output", cut_for_prairielearn(text));
    json_open(&json, "tests", '[');
    for (const listed_part_t *it = parts; it < parts + count; it++) {
        json_open(&json, NULL, '{');
        json_text(&json, "name", it->name);
        json_number(&json, "points", it->points);
        json_number(&json, "max_points", it->most);
        json_text(&json, "output", it->output);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

/* Gradescope must have a score. The others can be left without one. */
static void write_no_grade(const mark_t *mark, const char *feedback, const settings_t *settings,
                           FILE *stream)
{
    const char *advice = mark->needs_person ? "Show this to your instructor, who gives the grade"
                                            : "Hand in your allocator as mm.c";
    char *text = text_format("NOT GRADED. %s.\n\n%s", advice, feedback);
    json_t json = {.stream = stream};

    if (settings->course.platform == PLATFORM_AUTOLAB) {
        fputs(text, stream);
        report_autolab_no_score(settings->course.problem, stream);
        return;
    }
    json_open(&json, NULL, '{');
    if (settings->course.platform == PLATFORM_PRAIRIELEARN) {
        json_bool(&json, "gradable", false);
        json_text(&json, "format_errors", text_part(text, strcspn(text, "\n")));
        json_text(&json, "output", cut_for_prairielearn(feedback));
    } else {
        json_number(&json, "score", 0);
        write_output(&json, text);
    }
    json_close(&json, '}');
}

void feedback_for_platform(const student_t *student, const mark_t *mark, const grading_t *grading,
                           FILE *stream)
{
    const settings_t *settings = grading->settings;
    char *text = feedback_text(student, mark, settings);
    score_t nothing = {.card = {.scoring = &settings->scoring, .count = grading->jobs.count}};
    const score_t *score = mark->record ? &mark->record->score : &nothing;

    if (settings->machine.confined)
        text_append(&text, "Protections: limits%s%s\n", landlock_is_available() ? ", Landlock" : "",
                    seccomp_is_available() ? ", seccomp" : "");
    if (isnan(mark->grade)) {
        write_no_grade(mark, text, settings, stream);
    } else if (settings->course.platform == PLATFORM_GRADESCOPE) {
        write_gradescope(mark, score, text, stream);
    } else if (settings->course.platform == PLATFORM_PRAIRIELEARN) {
        write_prairielearn(mark, score, text, stream);
    } else {
        fputs(text, stream);
        report_autolab(score, settings->course.problem, stream);
    }
}

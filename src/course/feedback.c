/* What a student is told: in files, or through a grading platform. */
#include "course/feedback.h"

#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/memory.h"
#include "report/conclusion.h"
#include "report/json.h"
#include "report/text.h"

static char *feedback_text(const mark_t *mark, const result_t *result, const settings_t *settings)
{
    char *text;
    size_t size;
    FILE *stream = must_have(open_memstream(&text, &size));

    fprintf(stream, "File: %s%s\nStatus: %s\n", mark->file ? mark->file : "none",
            mark->late ? " (late)" : "", mark->status);
    if (mark->note)
        fprintf(stream, "Note: %s\n", mark->note);
    if (!isnan(mark->grade))
        fprintf(stream, "Grade: %.2f of %.0f\n", mark->grade, full_marks(result->scoring));
    if (result->allocator) {
        fputc('\n', stream);
        report_text(result, settings, "./mdriver", stream);
    }
    fclose(stream);
    return text_defuse(text);
}

static bool write_json(const char *path, const student_t *student, const mark_t *mark,
                       const result_t *result, const settings_t *settings)
{
    output_t output;

    if (!output_open(&output, path))
        return false;

    json_t json = {.stream = output.stream};

    json_open(&json, NULL, '{');
    json_text(&json, "student", student->name);
    json_text(&json, "id", student->id);
    json_bool(&json, "late", mark->late);
    json_text(&json, "status", mark->status);
    json_text(&json, "file", mark->file);
    json_text(&json, "remark", mark->note);
    if (result->allocator) {
        report_json(result, settings, &json);
    } else {
        json_integer(&json, "format", RESULT_FORMAT);
        json_bool(&json, "valid", false);
        json_number(&json, "score", mark->score);
        json_number(&json, "grade", mark->grade);
        json_literal(&json, "traces", "[]");
    }
    json_close(&json, '}');
    return output_close(&output);
}

bool feedback_write(const char *folder, const student_t *student, const mark_t *mark,
                    const result_t *result, const settings_t *settings)
{
    SCOPED char *json = path_join(folder, "result.json");
    SCOPED char *words = path_join(folder, "feedback.txt");
    SCOPED char *body = feedback_text(mark, result, settings);
    SCOPED char *name = text_defuse(text_copy(student->name));
    SCOPED char *text = text_format("Student: %s\n%s", name, body);

    if (!write_json(json, student, mark, result, settings))
        return false;
    return file_write_text(words, text);
}

/* Gradescope reads an output as HTML unless it is told otherwise, and would swallow <stdio.h>. */
static void write_output(json_t *json, const char *text)
{
    json_text(json, "output", text);
    json_text(json, "output_format", "text");
}

static void write_test(json_t *json, const char *name, double points, double most, bool passed,
                       const char *output)
{
    json_open(json, NULL, '{');
    json_text(json, "name", name);
    json_number(json, "score", points);
    json_number(json, "max_score", most);
    json_text(json, "status", passed ? "passed" : "failed");
    write_output(json, output);
    json_text(json, "visibility", "visible");
    json_close(json, '}');
}

static void write_leader(json_t *json, const char *name, double value)
{
    json_open(json, NULL, '{');
    json_text(json, "name", name);
    json_number(json, "value", isnan(value) ? 0 : round(100 * value) / 100);
    json_close(json, '}');
}

static void write_gradescope(const mark_t *mark, const result_t *result, const char *text,
                             FILE *stream)
{
    double for_speed = (double)result->scoring->performance_points;
    double earned = for_speed * mark->score / 100;
    bool valid = text_equal(mark->status, verdict_name(VERDICT_VALID));
    SCOPED char *passed = text_format("%.0f of %zu traces passed", mark->passes, result->count);
    SCOPED char *index = text_format("Perf index %.1f of 100", mark->score);
    json_t json = {.stream = stream};

    json_open(&json, NULL, '{');
    json_number(&json, "score", round(100 * mark->grade) / 100);
    write_output(&json, text);
    json_open(&json, "tests", '[');
    write_test(&json, "Correctness", round(100 * fabs(mark->grade - earned)) / 100,
               (double)result->scoring->correctness_points, valid, passed);
    write_test(&json, "Performance", round(100 * earned) / 100, for_speed, valid, index);
    json_close(&json, ']');
    json_open(&json, "leaderboard", '[');
    write_leader(&json, "Perf index", mark->score);
    write_leader(&json, "Utilization", valid ? 100 * mark->utilization : 0);
    write_leader(&json, "Speed ratio", valid ? mark->speed_ratio : 0);
    json_close(&json, ']');
    json_close(&json, '}');
}

void feedback_for_platform(const mark_t *mark, const result_t *result, const settings_t *settings,
                           FILE *stream)
{
    SCOPED char *text = feedback_text(mark, result, settings);

    if (result->machine->confined)
        text_append(&text, "Protections: limits%s%s\n", landlock_is_available() ? ", Landlock" : "",
                    seccomp_is_available() ? ", seccomp" : "");
    if (settings->course.platform == PLATFORM_GRADESCOPE) {
        write_gradescope(mark, result, text, stream);
    } else {
        fputs(text, stream);
        report_autolab(result, settings->course.problem, stream);
    }
}

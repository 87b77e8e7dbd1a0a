/* The table of traces, and the lines that follow it. */
#include "report/text.h"

#include <math.h>

#include "base/json.h"
#include "base/table.h"
#include "measure/score.h"
#include "report/breakdown.h"
#include "report/failures.h"
#include "report/line.h"
#include "report/messages.h"
#include "report/speed.h"
#include "report/story.h"
#include "report/tabs.h"

static const char *weight_remark(const result_t *result, const job_result_t *trace)
{
    bool space = counts_for(result, trace, MEASURE_UTILIZATION);
    bool speed = counts_for(result, trace, MEASURE_SPEED);

    if (space && speed)
        return "";
    if (space)
        return "util only";
    if (speed)
        return "speed only";
    return "not scored";
}

static void add_blanks(table_t *table, int count)
{
    for (int i = 0; i < count; i++)
        table_text(table, PLAIN, "%s", "");
}

static void add_trace_row(table_t *table, const result_t *result, const job_result_t *trace)
{
    table_text(table, PLAIN, "%s", trace->job.name);
    table_text(table, verdict_style(trace), "%s", verdict_name(trace->verdict));
    if (job_is_hidden(trace)) {
        add_blanks(table, 3);
    } else {
        table_text(table, PLAIN, "%s", text_count(trace->job.length).text);
        table_text(table, PLAIN, "%s", text_size(job_peak_bytes(&trace->job)).text);
        table_text(table, PLAIN, "%s",
                   isnan(trace->utilization) ? "" : text_size(trace->heap_bytes).text);
    }
    table_number(table, 100 * trace->utilization, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, job_ops_per_second(trace));
        if (result->scoring->libc)
            add_speed(table, result, (double)trace->job.length / trace->libc_seconds);
        add_ratio(table, job_speed_ratio(trace));
    }
    table_text(table, FAINT, "%s", weight_remark(result, trace));
    table_end_row(table);
}

static void add_mean_row(table_t *table, const result_t *result)
{
    table_text(table, BOLD, "mean");
    for (int i = 0; i < 4; i++)
        table_number(table, NAN, 0, "");
    table_number(table, 100 * result->utilization, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, result->ops_per_second);
        if (result->scoring->libc)
            table_number(table, NAN, 0, "");
        add_ratio(table, result->speed_ratio);
    }
    table_end_row(table);
}

static void print_table(const result_t *result, FILE *stream)
{
    SCOPED_TABLE table_t table = {0};

    table_headings(&table, "trace|verdict|>ops|>payload|>heap|>util");
    if (!result->scoring->check) {
        table_headings(&table, speed_heading(result));
        if (result->scoring->libc)
            table_headings(&table, result->machine->meter == METER_WORK ? ">libc" : ">libc Kops/s");
        table_headings(&table, ratio_heading(result));
    }
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (size_t i = 0; i < result->count; i++)
        add_trace_row(&table, result, &result->jobs[i]);
    if (result->count > 1 && result->passes)
        add_mean_row(&table, result);
    table_print(&table, stream);
}

static void print_breakdown(const result_t *result, FILE *stream)
{
    SCOPED_TABLE table_t table = {0};

    table_headings(&table, "trace");
    breakdown_headings(&table);
    for (size_t i = 0; i < result->count; i++) {
        table_text(&table, PLAIN, "%s", result->jobs[i].job.name);
        breakdown_cells(&table, result, &result->jobs[i]);
    }
    table_text(&table, BOLD, "mean");
    breakdown_cells(&table, result, NULL);
    breakdown_print(&table, stream);
    if (result->layout)
        report_line(stream, PLAIN, "%s", result->layout);
}

/* Says whether space or speed cost more points, and on which trace. */
static void print_greatest_loss(const result_t *result, FILE *stream)
{
    double space = points_missed(result, MEASURE_UTILIZATION);
    double speed = points_missed(result, MEASURE_SPEED);
    measure_t measure = space >= speed ? MEASURE_UTILIZATION : MEASURE_SPEED;
    const job_result_t *worst = costliest_trace(result, measure);

    if (fmax(space, speed) < 0.05)
        return;
    fprintf(stream, "%s cost the most: %.1f points", space >= speed ? "Utilization" : "Speed",
            fmax(space, speed));
    if (worst && result->count > 1) {
        SCOPED char *name = text_defuse(text_copy(worst->job.name));

        fprintf(stream, ", %.1f of them on %s",
                points_lost(result, (size_t)(worst - result->jobs), measure), name);
    }
    fprintf(stream, ". %s cost %.1f.%s\n", space >= speed ? "Speed" : "Utilization",
            fmin(space, speed), result->build.foreign ? "" : " `mdriver profile` says why.");
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

void report_autolab(const result_t *result, const char *problem, FILE *stream)
{
    double grade = or_zero(result->grade);

    fputs("{\"scores\": {", stream);
    json_string(stream, problem);
    fprintf(stream, ": %.1f}, \"scoreboard\": [%.1f, %.0f, %.0f, %.1f]}\n", grade, grade,
            or_zero(result->deduction), or_zero(result->scoreboard_speed / 1000),
            or_zero(100 * result->utilization));
}

static void print_grade(const result_t *result, bool has_course, FILE *stream)
{
    uint64_t correctness = result->scoring->correctness_points;
    uint64_t performance = result->scoring->performance_points;
    double earned = (double)performance * result->score / 100;

    if (!isnan(result->grade) && (has_course || correctness || performance != 100))
        fprintf(stream, "Grade = %.2f (%zu of %zu traces) + %.2f (performance) = %.2f/%.0f\n",
                fabs(result->grade - earned), result->passes, result->passes + result->failures,
                earned, result->grade, (double)(correctness + performance));
}

static void print_cmus_terms(const result_t *result, FILE *stream)
{
    if (result->scoring->preset != PRESET_CMU)
        return;
    if (text_equal(result->scoring->reference, CMU_REFERENCE))
        fputs("The built-in " CMU_REFERENCE " stands in for CMU's reference allocator.\n", stream);
    if (result->deduction > 0)
        fprintf(stream, "%s bytes of globals, where %d are free, take %.0f off the index.\n",
                text_count(global_bytes(result)).text, CMU_FREE_GLOBALS, result->deduction);
}

static void print_conclusion(const result_t *result, const settings_t *settings, FILE *stream)
{
    double score = or_zero(result->score);
    SCOPED char *line = NULL;

    if (result->failures) {
        line = text_format("Terminated with %zu errors", result->failures);
    } else if (isnan(result->score)) {
        line = text_format("Valid on %zu of %zu traces", result->passes, result->count);
    } else {
        if (result->progress)
            fputs(result->progress, stream);
        print_greatest_loss(result, stream);
        print_cmus_terms(result, stream);
        line = text_format("Perf index = %.0f (util) + %.0f (thru) = %.0f/100",
                           result->utilization_points, result->speed_points, score);
    }
    print_grade(result, settings->course.file != NULL, stream);
    print_styled(stream, result->failures ? BAD : BOLD, line);
    fputc('\n', stream);
    if (settings->report.summary)
        fprintf(stream, "correct:%zu\nperfidx:%.0f\n", result->passes, score);
    if (settings->report.autolab)
        report_autolab(result, settings->course.problem, stream);
}

static void print_probes(const result_t *result, FILE *stream)
{
    SCOPED_TABLE table_t table = {0};

    table_headings(&table, "case|result");
    table_end_row(&table);
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        table_text(&table, PLAIN, "%s", it->job.name);
        if (it->verdict == VERDICT_VALID)
            table_text(&table, GOOD, "ok");
        else if (job_failed(it))
            table_text(&table, BAD, "FAILS: %s", it->failure.message);
        else
            table_text(&table, FAINT, "skipped: %s", it->failure.message);
    }
    table_print(&table, stream);
}

static void print_warnings(const build_t *build, bool verbose, FILE *stream)
{
    if (!build->worker)
        return;

    size_t count = text_occurrences(build->messages, "warning: ");

    if (count == 0)
        return;

    SCOPED char *all = messages_worst_first(build->messages);
    SCOPED char *returns = messages_about_returns(build->messages);

    fprintf(stream, "The compiler gave %zu warning%s", count, count == 1 ? "" : "s");
    if (verbose) {
        fputs(":\n", stream);
        report_quoted(all, stream);
    } else if (*returns) {
        fputs("; see them all with -V. A missing or wrong return is often a bug:\n", stream);
        report_quoted(returns, stream);
    } else {
        fputs("; see them with -V.\n", stream);
    }
}

void report_text(const result_t *result, const settings_t *settings, const char *program,
                 FILE *stream)
{
    const job_result_t *first = &result->jobs[0];

    print_line(stream, "%s: %u-bit, %u-byte alignment, heap limit %s%s", result->allocator->name,
               result->build.bits, (unsigned)result->machine->align,
               text_size(result->machine->heap).text,
               settings->course.file ? ", with the course's settings" : "");
    if (!settings->report.quiet && (!job_failed(first) || first->failure.op != BEFORE_JOB)) {
        fputc('\n', stream);
        if (first->job.kind == JOB_PROBE)
            print_probes(result, stream);
        else if (settings->report.tabs)
            report_tabs(result, stream);
        else
            print_table(result, stream);
    }
    if (settings->report.verbose && !isnan(result->utilization))
        print_breakdown(result, stream);
    report_failures_and_next_steps(result, settings, program, stream);
    fputc('\n', stream);
    print_warnings(&result->build, settings->report.verbose, stream);
    report_warnings(result, stream);
    if (result->machine->deep && result->build.worker && *result->build.checker_remark)
        report_line(stream, PLAIN, "%s", result->build.checker_remark);
    if (result->note)
        print_line(stream, "%s", result->note);
    if (first->job.kind == JOB_PROBE)
        fprintf(stream, "%zu of %zu cases hold. They are not part of the score.\n", result->passes,
                result->passes + result->failures);
    else
        print_conclusion(result, settings, stream);
}

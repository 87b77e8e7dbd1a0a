/* The table of traces, and the lines that follow it. */
#include "report/text.h"

#include <math.h>

#include "base/table.h"
#include "measure/score.h"
#include "report/breakdown.h"
#include "report/conclusion.h"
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

static void add_trace_row(table_t *table, const result_t *result, const job_result_t *trace,
                          bool verbose)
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
    if (verbose)
        table_number(table, 100 * trace->utilization_over_time, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, job_ops_per_second(trace));
        if (result->scoring->libc)
            add_speed(table, result, (double)trace->job.length / trace->libc_seconds);
        add_ratio(table, job_speed_ratio(trace));
    }
    table_text(table, FAINT, "%s", weight_remark(result, trace));
    table_end_row(table);
}

static void add_mean_row(table_t *table, const result_t *result, bool verbose)
{
    table_text(table, BOLD, "mean");
    for (int i = 0; i < 4; i++)
        table_number(table, NAN, 0, "");
    table_number(table, 100 * result->utilization, 1, "%");
    if (verbose)
        table_number(table, 100 * result->utilization_over_time, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, result->ops_per_second);
        if (result->scoring->libc)
            table_number(table, NAN, 0, "");
        add_ratio(table, result->speed_ratio);
    }
    table_end_row(table);
}

static void print_table(const result_t *result, bool verbose, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "trace|verdict|>ops|>payload|>heap|>util");
    if (verbose)
        table_headings(&table, ">over time");
    if (!result->scoring->check) {
        table_headings(&table, speed_heading(result));
        if (result->scoring->libc)
            table_headings(&table, result->machine->meter == METER_WORK ? ">libc" : ">libc Kops/s");
        table_headings(&table, ratio_heading(result));
    }
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (size_t i = 0; i < result->count; i++)
        add_trace_row(&table, result, &result->jobs[i], verbose);
    if (result->count > 1 && (!isnan(result->utilization) || !isnan(result->speed_ratio)))
        add_mean_row(&table, result, verbose);
    table_print(&table, stream);
}

static void print_breakdown(const result_t *result, FILE *stream)
{
    table_t table = {0};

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

static void print_probes(const result_t *result, FILE *stream)
{
    table_t table = {0};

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

    char *all = messages_worst_first(build->messages);
    char *returns = messages_about_returns(build->messages);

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

void report_findings(const result_t *result, const settings_t *settings, const char *program,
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
            print_table(result, settings->report.verbose, stream);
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
}

void report_text(const result_t *result, const settings_t *settings, const char *program,
                 FILE *stream)
{
    report_findings(result, settings, program, stream);
    if (result->jobs[0].job.kind == JOB_PROBE)
        fprintf(stream, "%zu of %zu cases hold. They are not part of the score.\n", result->passes,
                result->passes + result->failures);
    else
        report_conclusion(result, settings, stream);
}

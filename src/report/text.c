#include <math.h>

#include "base/table.h"
#include "config.h"
#include "judge/score.h"
#include "report/report.h"

static double kops(double ops_per_second)
{
    return ops_per_second / 1000;
}

const char *speed_heading(const settings_t *settings)
{
    return settings->meter == METER_WORK ? ">work/op" : ">Kops/s";
}

void add_speed(table_t *table, const settings_t *settings, double ops_per_second)
{
    if (settings->meter == METER_WORK)
        table_number(table, LAB_WORK_PER_SECOND / ops_per_second, 1, "");
    else
        table_number(table, kops(ops_per_second), 0, "");
}

double timed_throughput(const settings_t *settings, double ops_per_second)
{
    return settings->meter == METER_WORK ? NAN : ops_per_second;
}

const char *ratio_heading(const settings_t *settings)
{
    return text_equal(settings->reference, "libc") && settings->meter == METER_TIME ? ">vs libc"
                                                                                    : ">vs ref";
}

void add_ratio(table_t *table, double ratio)
{
    table_number(table, ratio, ratio < 0.1 ? 3 : 2, "x");
}

static const char *weight_remark(const result_t *result, const trace_result_t *trace)
{
    bool space = counts_for(result, trace, MEASURE_UTILIZATION);
    bool speed = counts_for(result, trace, MEASURE_SPEED);

    return space && speed ? "" : space ? "util only" : speed ? "speed only" : "not scored";
}

static void add_trace_row(table_t *table, const result_t *result, const trace_result_t *trace)
{
    bool valid = trace->verdict == VERDICT_VALID, hidden = trace->trace->hidden;

    table_text(table, PLAIN, "%s", trace->trace->name);
    table_text(table,
               valid                 ? GOOD
               : trace_failed(trace) ? BAD
                                     : FAINT,
               "%s", verdict_name(trace->verdict));
    table_text(table, PLAIN, "%s", hidden ? "" : text_count(trace->trace->op_count).text);
    table_text(table, PLAIN, "%s", hidden ? "" : text_size(trace->trace->peak_payload).text);
    table_text(table, PLAIN, "%s",
               hidden || isnan(trace->utilization) ? "" : text_size(trace->heap_bytes).text);
    table_number(table, 100 * trace->utilization, 1, "%");
    if (!result->settings->check) {
        add_speed(table, result->settings, trace_ops_per_second(trace));
        if (result->settings->libc)
            add_speed(table, result->settings,
                      (double)trace->trace->op_count / trace->libc_seconds);
        add_ratio(table, trace_speed_ratio(trace));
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
    if (!result->settings->check) {
        add_speed(table, result->settings, result->ops_per_second);
        if (result->settings->libc)
            table_number(table, NAN, 0, "");
        add_ratio(table, result->speed_ratio);
    }
    table_end_row(table);
}

static void print_table(const result_t *result, FILE *stream)
{
    const settings_t *settings = result->settings;
    table_t table = {0};

    table_headings(&table, "trace|verdict|>ops|>payload|>heap|>util");
    if (!settings->check) {
        table_headings(&table, speed_heading(settings));
        if (settings->libc)
            table_headings(&table, settings->meter == METER_WORK ? ">libc" : ">libc Kops/s");
        table_headings(&table, ratio_heading(settings));
    }
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (size_t i = 0; i < result->count; i++)
        add_trace_row(&table, result, &result->traces[i]);
    if (result->count > 1 && result->passes)
        add_mean_row(&table, result);
    table_print(&table, stream);
    table_free(&table);
}

static void print_breakdown(const result_t *result, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "trace");
    breakdown_headings(&table);
    for (size_t i = 0; i < result->count; i++) {
        table_text(&table, PLAIN, "%s", result->traces[i].trace->name);
        breakdown_cells(&table, result, &result->traces[i]);
    }
    table_text(&table, BOLD, "mean");
    breakdown_cells(&table, result, NULL);
    breakdown_print(&table, stream);
    table_free(&table);
}

static void print_greatest_loss(const result_t *result, FILE *stream)
{
    double for_space = (double)result->settings->utilization_points;
    double space = for_space - result->utilization_points;
    double speed = 100 - for_space - result->speed_points;
    measure_t measure = space >= speed ? MEASURE_UTILIZATION : MEASURE_SPEED;
    const trace_result_t *worst = NULL;
    double most = 0;

    for (size_t i = 0; i < result->count; i++) {
        double lost = points_lost(result, i, measure);

        if (lost > most) {
            most = lost;
            worst = &result->traces[i];
        }
    }
    if (fmax(space, speed) < 0.05)
        return;
    fprintf(stream, "%s cost the most: %.1f points", space >= speed ? "Utilization" : "Speed",
            fmax(space, speed));
    if (worst && result->count > 1) {
        SCOPED char *name = text_defuse(text_copy(worst->trace->name));

        fprintf(stream, ", %.1f of them on %s", most, name);
    }
    fprintf(stream, ". %s cost %.1f.\n", space >= speed ? "Speed" : "Utilization",
            fmin(space, speed));
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

void report_autolab(const result_t *result, FILE *stream)
{
    const settings_t *settings = result->settings;
    double grade = or_zero(result->grade);

    fputs("{\"scores\": {", stream);
    json_string(stream, settings->problem);
    fprintf(stream, ": %.1f}, \"scoreboard\": [%.1f, 0, %.0f, %.1f]}\n", grade, grade,
            or_zero(kops(result->ops_per_second)), or_zero(100 * result->utilization));
}

static void print_grade(const result_t *result, FILE *stream)
{
    uint64_t correctness = result->settings->correctness_points;
    uint64_t performance = result->settings->performance_points;
    double earned = (double)performance * result->score / 100;

    if (!isnan(result->grade) && (result->settings->course || correctness || performance != 100))
        fprintf(stream, "Grade = %.2f (%zu of %zu traces) + %.2f (performance) = %.2f/%.0f\n",
                fabs(result->grade - earned), result->passes, result->passes + result->failures,
                earned, result->grade, (double)(correctness + performance));
}

static void print_conclusion(const result_t *result, FILE *stream)
{
    const settings_t *settings = result->settings;
    double score = or_zero(result->score);
    SCOPED char *line = NULL;

    if (result->failures) {
        line = text_format("Terminated with %zu errors", result->failures);
    } else if (isnan(result->score)) {
        line = text_format("Valid on %zu of %zu traces", result->passes, result->count);
    } else {
        print_greatest_loss(result, stream);
        line = text_format("Perf index = %.0f (util) + %.0f (thru) = %.0f/100",
                           result->utilization_points, result->speed_points, score);
    }
    print_grade(result, stream);
    print_styled(stream, result->failures ? BAD : BOLD, line);
    fputc('\n', stream);
    if (settings->summary)
        fprintf(stream, "correct:%zu\nperfidx:%.0f\n", result->passes, score);
    if (settings->autolab)
        report_autolab(result, stream);
}

static void print_probes(const result_t *result, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "case|result");
    table_end_row(&table);
    for (const trace_result_t *it = result->traces; it < result->traces + result->count; it++) {
        table_text(&table, PLAIN, "%s", it->trace->name);
        if (it->verdict == VERDICT_VALID)
            table_text(&table, GOOD, "ok");
        else
            table_text(&table, trace_failed(it) ? BAD : FAINT, "%s: %s",
                       trace_failed(it) ? "FAILS" : "skipped", it->failure.message);
    }
    table_print(&table, stream);
    table_free(&table);
}

static void print_warnings(const result_t *result, FILE *stream)
{
    const build_t *build = &result->build;
    size_t count = build->worker ? text_occurrences(build->messages, "warning: ") : 0;

    if (count)
        fprintf(stream, "The compiler gave %zu warning%s%s\n", count, count == 1 ? "" : "s",
                result->settings->verbose ? ":" : "; see them with -V.");
    if (count && result->settings->verbose)
        report_quoted(build->messages, stream);
}

void report_text(const result_t *result, const char *program, FILE *stream)
{
    SCOPED char *name = text_defuse(text_copy(result->allocator->name));
    const trace_result_t *first = &result->traces[0];

    fprintf(stream, "%s: %u-bit, %u-byte alignment, heap limit %s%s\n", name, result->build.bits,
            (unsigned)result->settings->align, text_size(result->settings->heap).text,
            result->settings->course ? ", with the course's settings" : "");
    if (!trace_failed(first) || first->failure.op != BEFORE_TRACE) {
        fputc('\n', stream);
        (first->probe ? print_probes : print_table)(result, stream);
    }
    if (result->settings->verbose && !isnan(result->utilization))
        print_breakdown(result, stream);
    report_failures(result, program, stream);
    fputc('\n', stream);
    print_warnings(result, stream);
    if (result->note) {
        SCOPED char *note = text_defuse(text_copy(result->note));

        fprintf(stream, "%s\n", note);
    }
    if (first->probe)
        fprintf(stream, "%zu of %zu cases hold. They are not part of the score.\n", result->passes,
                result->passes + result->failures);
    else
        print_conclusion(result, stream);
}

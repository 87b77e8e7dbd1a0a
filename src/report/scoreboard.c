/* The figures of one result, for people: its tables and its conclusion. */
#include "report/report_private.h"

#include <math.h>
#include <stdlib.h>

#include "base/base.h"
#include "compile/compile.h"
#include "config.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"

/* ---- Speeds ---- */

/* Under the work meter a speed is nominal, so it is shown as work per op. */

static bool is_metered(const result_t *result)
{
    return result->machine->meter == METER_WORK;
}

const char *speed_heading(const result_t *result)
{
    return is_metered(result) ? ">work/op" : ">Kops/s";
}

void add_speed(table_t *table, const result_t *result, double ops_per_second)
{
    if (is_metered(result))
        table_number(table, LAB_WORK_PER_SECOND / ops_per_second, 1, "");
    else
        table_number(table, ops_per_second / 1000, 0, "");
}

double timed_throughput(const result_t *result, double ops_per_second)
{
    return is_metered(result) ? NAN : ops_per_second;
}

const char *ratio_heading(const result_t *result)
{
    if (text_equal(result->scoring->reference, "libc") && !is_metered(result))
        return ">vs libc";
    return ">vs ref";
}

void add_ratio(table_t *table, double ratio)
{
    table_number(table, ratio, ratio < 0.1 ? 3 : 2, "x");
}

/* ---- The breakdown ---- */

/* Where the heap went: the columns that `-V` and `compare` share. */

const char *const PART_NAMES[PART_COUNT] = {
    [PART_PAYLOAD] = "payload", [PART_PADDING] = "padding", [PART_METADATA] = "metadata",
    [PART_FREE] = "free",       [PART_UNKNOWN] = "unknown", [PART_LATER] = "later"};

bool part_is_known(const job_result_t *trace, part_t part)
{
    if (!trace->has_breakdown || trace->verdict != VERDICT_VALID || !trace->heap_bytes)
        return false;
    if (part == PART_UNKNOWN)
        return !trace->walked;
    if (part == PART_METADATA || part == PART_FREE)
        return trace->walked;
    return true;
}

double part_share(const result_t *result, const job_result_t *only, part_t part)
{
    double sum = 0, count = 0;
    bool known = false;

    for (const job_result_t *trace = result->jobs; trace < result->jobs + result->count; trace++) {
        if (only && trace != only)
            continue;
        if (!only && !counts_for(result, trace, MEASURE_UTILIZATION))
            continue;
        if (!part_is_known(trace, PART_PAYLOAD))
            continue;
        sum += (double)trace->parts[part] / (double)trace->heap_bytes;
        count++;
        if (part_is_known(trace, part))
            known = true;
    }
    return known ? sum / count : NAN;
}

void breakdown_headings(table_t *table)
{
    for (part_t part = 0; part < PART_COUNT; part++) {
        char *heading = text_format(">%s", PART_NAMES[part]);

        table_headings(table, heading);
    }
    table_end_row(table);
}

void breakdown_cells(table_t *table, const result_t *result, const job_result_t *only)
{
    for (part_t part = 0; part < PART_COUNT; part++)
        table_number(table, 100 * part_share(result, only, part), 1, "%");
    table_end_row(table);
}

void breakdown_print(const table_t *table, FILE *stream)
{
    fputs("\nWhere the heap went, when the most payload was live:\n\n", stream);
    table_print(table, stream);
    fputs("\nPadding and metadata are internal fragmentation; free space is external. Later is\n"
          "what the heap grew by afterwards. Where the blocks are not known, padding is only\n"
          "what alignment forces, and the rest is unknown.\n",
          stream);
}

/* ---- CMU's table ---- */

/* For -T: the table of traces, as scripts that were written for CMU's driver read it. A row for
 * each trace, and then the sums over those that count, and the mean utilization. */

typedef struct {
    int timed, weighed; /* traces */
    double ops, milliseconds;
} totals_t;

static void print_row(const result_t *result, const job_result_t *trace, totals_t *totals,
                      FILE *stream)
{
    bool timed = counts_for(result, trace, MEASURE_SPEED);
    bool weighed = counts_for(result, trace, MEASURE_UTILIZATION);
    double ops = (double)trace->job.length, milliseconds = fmax(0, 1000 * trace->seconds);

    if (trace->verdict != VERDICT_VALID) {
        print_line(stream, "no\t\t\t\t\t\t\t%s", trace->job.name);
        return;
    }
    print_line(stream, "1\t%d\t%d\t%.1f\t%.0f\t%.3f\t%.0f\t%s", timed, weighed,
               100 * trace->utilization, ops, milliseconds,
               milliseconds > 0 ? ops / milliseconds : 0, trace->job.name);
    totals->weighed += weighed;
    if (timed) {
        totals->timed++;
        totals->ops += ops;
        totals->milliseconds += milliseconds;
    }
}

static void report_tabs(const result_t *result, FILE *stream)
{
    totals_t totals = {0};

    fputs("valid\tthru?\tutil?\tutil\tops\tmsecs\tKops/s\ttrace\n", stream);
    for (size_t i = 0; i < result->count; i++)
        print_row(result, &result->jobs[i], &totals, stream);
    if (result->score.failures)
        return;
    fprintf(stream, "Sum\t%d\t%d\t%.1f\t%.0f\t%.2f\n", totals.timed, totals.weighed,
            100 * result->score.utilization * totals.weighed, totals.ops, totals.milliseconds);
    fprintf(stream, "Avg\t\t\t%.1f\t\t\t\n", 100 * result->score.utilization);
}

/* ---- The conclusion ---- */

/* Where the points went, the grade, and the lines that scripts read. */

/* Says whether space or speed cost more points, and on which trace. */
static void print_greatest_loss(const score_t *score, FILE *stream)
{
    const scoring_t *scoring = score->card.scoring;
    double space = course_points(scoring, points_missed(score, MEASURE_UTILIZATION));
    double speed = course_points(scoring, points_missed(score, MEASURE_SPEED));

    if (speed_is_forfeit(&score->card)) {
        space += speed;
        speed = 0;
    }

    static const char *const names[] = {
        [MEASURE_UTILIZATION] = "Utilization", [MEASURE_SPEED] = "Speed"};
    const scorecard_t *card = &score->card;
    measure_t greater = space >= speed ? MEASURE_UTILIZATION : MEASURE_SPEED;
    measure_t lesser = space >= speed ? MEASURE_SPEED : MEASURE_UTILIZATION;
    size_t worst = costliest_trace(card, greater);

    if (fmax(space, speed) < 0.05)
        return;
    fprintf(stream, "%s cost the most: %.1f points", names[greater], fmax(space, speed));
    if (worst < card->count && card->count > 1)
        fprintf(stream, ", %.1f of them on %s",
                course_points(scoring, points_lost(card, worst, greater)),
                text_defuse(text_copy(card->rows[worst].job.name)));
    fprintf(stream, ". %s cost %.1f. `mdriver profile` says why.\n", names[lesser],
            fmin(space, speed));
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* Autolab puts quotes around any word before a colon, even in a string. So colons are escaped. */
static void open_autolab_line(const char *problem, FILE *stream)
{
    char *name = NULL;
    FILE *quoted = text_stream(&name);

    json_string(quoted, problem);
    fclose(quoted);
    fputs("{\"scores\": {", stream);
    for (const char *at = name; *at; at++) {
        if (*at == ':')
            fputs("\\u003a", stream);
        else
            fputc(*at, stream);
    }
}

void report_autolab_no_score(const char *problem, FILE *stream)
{
    open_autolab_line(problem, stream);
    fputs(": null}}\n", stream);
}

void report_autolab(const score_t *score, const char *problem, FILE *stream)
{
    double grade = or_zero(score->grade);

    open_autolab_line(problem, stream);
    fprintf(stream, ": %.1f}, \"scoreboard\": [%.1f, %.0f, %.0f, %.1f]}\n", grade, grade,
            or_zero(score->deduction), or_zero(score->scoreboard_speed / 1000),
            or_zero(100 * score->utilization));
}

static void print_grade(const score_t *score, bool has_course, FILE *stream)
{
    const scoring_t *scoring = score->card.scoring;
    bool has_points = scoring->correctness_points || scoring->checker_points ||
                      scoring->performance_points != 100;

    if (isnan(score->grade) || (!has_course && !has_points))
        return;
    if (lacks_checker_share(&score->card))
        fprintf(
            stream,
            "The checker could not be tested, so its %.0f points are for the instructor to give.\n",
            (double)scoring->checker_points);
    fprintf(stream, "Grade = %.2f (%zu of %zu traces) + %.2f (performance)",
            score->parts.correctness, score->passes, score->passes + score->failures,
            score->parts.performance);
    if (scoring->checker_points && !lacks_checker_share(&score->card))
        fprintf(stream, " + %.2f (checker)", score->parts.checker);
    fprintf(stream, " = %.2f/%.0f\n", score->grade, full_marks(scoring));
}

static void print_cmus_terms(const score_t *score, FILE *stream)
{
    if (score->card.scoring->preset != PRESET_CMU)
        return;
    if (text_equal(score->card.scoring->reference, CMU_REFERENCE))
        fputs("The built-in " CMU_REFERENCE " stands in for CMU's reference allocator.\n", stream);
    if (score->deduction > 0)
        fprintf(stream, "%s bytes of globals, where %d are free, take %.0f off the index.\n",
                text_count(score->card.global_bytes).text, CMU_FREE_GLOBALS, score->deduction);
}

static void print_limits_on_speed(const score_t *score, FILE *stream)
{
    const char *range = score->card.scoring->utilization_range;

    if (speed_is_forfeit(&score->card))
        fprintf(stream, "Speed earns nothing until utilization reaches the floor of %s.\n",
                range ? text_format("the course's range, %s", range) : "10%");
}

void report_conclusion(const score_t *score, const settings_t *settings, FILE *stream)
{
    double index = or_zero(score->index);
    char *line = NULL;
    bool is_partial = score->failures && index > 0;

    if (settings->conformance) {
        fprintf(stream, "%zu of %zu cases hold. They are not part of the score.\n", score->passes,
                score->passes + score->failures);
        return;
    }
    if (is_partial)
        fprintf(stream, "Terminated with %zu errors, each of which costs its trace's share\n",
                score->failures);
    if (score->failures && !is_partial) {
        line = text_format("Terminated with %zu errors", score->failures);
    } else if (isnan(score->index)) {
        line = text_format("Valid on %zu of %zu traces", score->passes, score->card.count);
    } else {
        print_limits_on_speed(score, stream);
        if (!is_partial && settings->machine.lab == LAB_MALLOC)
            print_greatest_loss(score, stream);
        print_cmus_terms(score, stream);
        line = text_format("Perf index = %.0f (util) + %.0f (thru) = %.0f/100",
                           score->utilization_points, score->speed_points, index);
    }
    print_grade(score, settings->course.file != NULL, stream);
    print_styled(stream, score->failures ? BAD : BOLD, line);
    fputc('\n', stream);
    if (settings->report.summary)
        fprintf(stream, "correct:%zu\nperfidx:%.0f\n", score->passes, index);
    if (settings->report.autolab)
        report_autolab(score, settings->course.problem, stream);
}

/* ---- The whole report ---- */

/* The table of traces, and the lines that follow it. */

static const char *weight_remark(const result_t *result, const job_result_t *trace)
{
    bool space = counts_for(result, trace, MEASURE_UTILIZATION);
    bool speed = counts_for(result, trace, MEASURE_SPEED);

    if (trace->twins_say == TWINS_COUNT)
        return "a twin's figures";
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
    if (job_is_hidden(&trace->job)) {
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
    table_number(table, 100 * result->score.utilization, 1, "%");
    if (verbose)
        table_number(table, 100 * result->score.utilization_over_time, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, result->score.ops_per_second);
        if (result->scoring->libc)
            table_number(table, NAN, 0, "");
        add_ratio(table, result->score.speed_ratio);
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
    if (result->count > 1 &&
        (!isnan(result->score.utilization) || !isnan(result->score.speed_ratio)))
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
    if (result->layout_was_sought)
        report_line(stream, PLAIN, "%s", describe_layout(&result->format, NULL));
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

static bool is_all_unscored(const result_t *result)
{
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (it->job.kind != JOB_TRACE || it->job.trace->weight != WEIGHT_NONE)
            return false;
    return !isnan(result->score.index) && result->scoring->preset != PRESET_CSAPP;
}

/* What the driver made up for, or took as given, that no setting asked for. */
static void print_stand_ins(const result_t *result, const char *program, FILE *stream)
{
    const build_t *build = &result->build;
    bool has_realloc_op = false, has_misfit = false;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->job.kind != JOB_TRACE)
            continue;
        if (it->verdict == VERDICT_SKIPPED || it->verdict == VERDICT_OUT_OF_MEMORY)
            has_misfit = true;
        for (size_t op = 0; it->verdict == VERDICT_VALID && op < it->job.length && !has_realloc_op;
             op++)
            has_realloc_op = it->job.trace->ops[op].kind == OP_REALLOC;
    }
    if (build->without_realloc && !result->machine->without_realloc && has_realloc_op)
        fputs("It has no realloc, so the driver did each one as a malloc, a copy and a free.\n",
              stream);
    if (build->array)
        report_line(stream, PLAIN,
                    "It takes no memory from the system, so its array %s is its heap.",
                    build->array);
    if (build->array && has_misfit)
        report_line(stream, PLAIN, "This makes a trace that fits: %s %s", program,
                    trace_command_for(build->array_bytes));
}

void report_findings(const result_t *result, const settings_t *settings, const char *program,
                     FILE *stream)
{
    const job_result_t *first = &result->jobs[0];
    uint64_t heap = result->build.array ? result->build.array_bytes : result->machine->heap;
    char *rules = text_format("%u-byte alignment, heap limit %s", (unsigned)result->machine->align,
                              text_size(heap).text);

    if (first->job.kind == JOB_WORKLOAD)
        rules = text_format("heap limit %s the live objects", settings->gc.heap);
    print_line(stream, "%s: %u-bit, %s%s", result->allocator->name, result->build.bits, rules,
               settings->course.file ? ", with the course's settings" : "");
    if (!settings->report.quiet && (!job_failed(first) || first->failure.op != BEFORE_JOB)) {
        fputc('\n', stream);
        if (first->job.kind == JOB_PROBE)
            print_probes(result, stream);
        else if (first->job.kind == JOB_THREADS)
            report_runs(result, stream);
        else if (settings->report.tabs)
            report_tabs(result, stream);
        else
            print_table(result, settings->report.verbose, stream);
    }
    if (settings->report.verbose && !isnan(result->score.utilization))
        print_breakdown(result, stream);
    report_failures_and_next_steps(result, settings, program, stream);
    fputc('\n', stream);
    report_threads(result, stream);
    if (result->checker) {
        report_checker(result->checker, result, stream);
        fputc('\n', stream);
    }
    report_twins(result, stream);
    report_compiler_warnings(result, settings->report.verbose, stream);
    report_warnings(result, stream);
    if (result->machine->deep && result->build.worker && *result->build.checker_remark)
        report_line(stream, PLAIN, "%s", result->build.checker_remark);
    print_stand_ins(result, program, stream);
    if (is_all_unscored(result))
        fputs("Every trace here has weight 0, and so is not scored in a suite. These figures count "
              "them all.\n",
              stream);
    for (size_t i = 0; i < result->notes.count; i++)
        print_line(stream, "%s", result->notes.items[i]);
}

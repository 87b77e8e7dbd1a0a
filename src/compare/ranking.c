/* Prints a ranked contest. */
#include "compare/ranking.h"

#include <math.h>

#include "measure/score.h"
#include "report/breakdown.h"
#include "report/json.h"
#include "report/speed.h"

static void add_ranked_row(table_t *table, const contestant_t *contestant, size_t place)
{
    const result_t *result = &contestant->result;
    const job_result_t *failure = first_failure(result);

    table_number(table, failure || isnan(result->utilization) ? NAN : (double)place, 0, "");
    table_text(table, contestant->unbeaten ? BOLD : PLAIN, "%s%s", contestant->label,
               contestant->unbeaten ? " *" : "");
    table_number(table, failure ? NAN : 100 * result->utilization, 1, "%");
    table_number(table, failure ? NAN : 100 * result->utilization_over_time, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, failure ? NAN : result->ops_per_second);
        add_ratio(table, failure ? NAN : result->speed_ratio);
        table_number(table, result->score, 1, "");
    }
    if (failure)
        table_text(table, BAD, "%s on %zu of %zu traces", verdict_name(failure->verdict),
                   result->failures, result->count);
    else if (result->build.foreign)
        table_text(table, FAINT, "speed only");
    else if (result->build.bits != NATIVE_BITS)
        table_text(table, FAINT, "32-bit");
    table_end_row(table);
}

static void print_ranking(const contest_t *contest, FILE *stream)
{
    const result_t *result = &contest->contestants[0]->result;
    table_t table = {0};

    table_headings(&table, ">#|allocator|>util|>over time");
    if (!result->scoring->check) {
        table_headings(&table, speed_heading(result));
        table_headings(&table, ratio_heading(result));
        table_headings(&table, ">score");
    }
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (size_t i = 0; i < contest->count; i++)
        add_ranked_row(&table, contest->contestants[i], i + 1);
    table_print(&table, stream);
    if (!result->scoring->check)
        fputs("\n* Nothing else here beats it on both utilization and speed.\n", stream);
}

static void print_breakdown(const contest_t *contest, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "mean over the traces");
    breakdown_headings(&table);
    for (size_t i = 0; i < contest->count; i++) {
        const result_t *result = &contest->contestants[i]->result;

        if (!result->failures && !isnan(result->utilization)) {
            table_text(&table, PLAIN, "%s", contest->contestants[i]->label);
            breakdown_cells(&table, result, NULL);
        }
    }
    if (table.count > table.columns)
        breakdown_print(&table, stream);
}

static void print_trace(const contest_t *contest, size_t index, FILE *stream)
{
    table_t table = {0};

    table_text(&table, BOLD, "%s", contest->contestants[0]->result.jobs[index].job.name);
    table_headings(&table, "verdict");
    table_headings(&table, ratio_heading(&contest->contestants[0]->result));
    breakdown_headings(&table);
    for (size_t i = 0; i < contest->count; i++) {
        const result_t *result = &contest->contestants[i]->result;
        const job_result_t *trace = &result->jobs[index];

        table_text(&table, PLAIN, "  %s", contest->contestants[i]->label);
        table_text(&table, job_failed(trace) ? BAD : PLAIN, "%s", verdict_name(trace->verdict));
        add_ratio(&table, job_speed_ratio(trace));
        breakdown_cells(&table, result, trace);
    }
    table_print(&table, stream);
    fputc('\n', stream);
}

static void add_difference(table_t *table, const result_t *first, const result_t *second,
                           size_t trace)
{
    double points = points_between(second, first, trace, MEASURE_UTILIZATION);

    table_text(table, PLAIN, "%s", first->jobs[trace].job.name);
    table_number(table, 100 * first->jobs[trace].utilization, 1, "%");
    table_number(table, 100 * second->jobs[trace].utilization, 1, "%");
    if (!first->scoring->check) {
        add_ratio(table, job_speed_ratio(&first->jobs[trace]));
        add_ratio(table, job_speed_ratio(&second->jobs[trace]));
        points += points_between(second, first, trace, MEASURE_SPEED);
    }
    table_number(table, points, 1, "");
}

/* For a contest of two: on which traces the winner got its lead. */
static void print_differences(const contest_t *contest, FILE *stream)
{
    const result_t *first = &contest->contestants[0]->result;
    const result_t *second = &contest->contestants[1]->result;
    table_t table = {0};

    if (first->count == 1 || first->failures || second->failures)
        return;
    table_headings(&table, "trace|>util #1|>util #2");
    if (!first->scoring->check)
        table_headings(&table, ">speed #1|>speed #2");
    table_headings(&table, ">points for #1");
    table_end_row(&table);
    for (size_t i = 0; i < first->count; i++)
        add_difference(&table, first, second, i);
    fputc('\n', stream);
    table_print(&table, stream);
}

void ranking_text(const contest_t *contest, bool per_trace, FILE *stream)
{
    for (size_t i = 0; per_trace && i < contest->contestants[0]->result.count; i++)
        print_trace(contest, i, stream);
    print_ranking(contest, stream);
    if (contest->count == 2)
        print_differences(contest, stream);
    print_breakdown(contest, stream);
    for (size_t i = 0; i < contest->notes.count; i++)
        print_line(stream, "%s%s.", i ? "" : "\n", contest->notes.items[i]);
    for (size_t i = 0; i < contest->count; i++) {
        const job_result_t *failure = first_failure(&contest->contestants[i]->result);

        if (failure)
            print_line(stream, "\n%s fails on %s: %s", contest->contestants[i]->label,
                       failure->job.name, failure->failure.message);
    }
}

static void add_csv_parts(table_t *table, const result_t *result, const job_result_t *only)
{
    for (part_t part = PART_PADDING; part < PART_COUNT; part++)
        table_number(table, part_share(result, only, part), 4, "");
}

static void add_csv_trace(table_t *table, const contestant_t *contestant, const job_result_t *trace)
{
    const result_t *result = &contestant->result;

    table_text(table, PLAIN, "%s", contestant->label);
    table_text(table, PLAIN, "%s", trace->job.name);
    table_text(table, PLAIN, "%s", verdict_name(trace->verdict));
    table_number(table, trace->utilization, 4, "");
    table_number(table, timed_throughput(result, job_ops_per_second(trace)), 0, "");
    table_number(table, job_speed_ratio(trace), 4, "");
    add_csv_parts(table, result, trace);
    table_number(table, trace->utilization_over_time, 4, "");
}

static void add_csv_total(table_t *table, const contestant_t *contestant)
{
    const result_t *result = &contestant->result;
    const job_result_t *failure = first_failure(result);

    table_text(table, PLAIN, "%s", contestant->label);
    table_text(table, PLAIN, "%s", verdict_name(failure ? failure->verdict : VERDICT_VALID));
    table_number(table, result->utilization, 4, "");
    table_number(table, timed_throughput(result, result->ops_per_second), 0, "");
    table_number(table, result->speed_ratio, 4, "");
    table_number(table, result->score, 2, "");
    table_text(table, PLAIN, contestant->unbeaten ? "yes" : "no");
    add_csv_parts(table, result, NULL);
    table_number(table, result->utilization_over_time, 4, "");
}

void ranking_csv(const contest_t *contest, bool per_trace, FILE *stream)
{
    table_t table = {0};

    if (per_trace)
        table_headings(&table, "allocator|trace|verdict|utilization|ops_per_sec|speed_ratio");
    else
        table_headings(&table,
                       "allocator|verdict|utilization|ops_per_sec|speed_ratio|score|unbeaten");
    for (part_t part = PART_PADDING; part < PART_COUNT; part++)
        table_headings(&table, PART_NAMES[part]);
    table_headings(&table, "utilization_over_time");
    table_end_row(&table);
    for (size_t i = 0; i < contest->count; i++) {
        const result_t *result = &contest->contestants[i]->result;

        if (per_trace) {
            for (size_t k = 0; k < result->count; k++)
                add_csv_trace(&table, contest->contestants[i], &result->jobs[k]);
        } else {
            add_csv_total(&table, contest->contestants[i]);
        }
    }
    table_print_csv(&table, stream);
}

void ranking_json(const contest_t *contest, FILE *stream)
{
    json_t json = {.stream = stream};

    json_open(&json, NULL, '[');
    for (size_t i = 0; i < contest->count; i++) {
        json_open(&json, NULL, '{');
        json_text(&json, "label", contest->contestants[i]->label);
        json_bool(&json, "unbeaten", contest->contestants[i]->unbeaten);
        report_json(&contest->contestants[i]->result, &contest->contestants[i]->settings, &json);
        json_close(&json, '}');
    }
    json_close(&json, ']');
}

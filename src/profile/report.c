/* Prints the costlier of work and space first, and then how much is left to gain. */
#include "profile/report.h"

#include <math.h>

#include "base/numbers.h"
#include "base/paths.h"
#include "config.h"
#include "judge/describe.h"
#include "measure/score.h"
#include "report/line.h"
#include "report/story.h"

enum { LINES_SHOWN = 5, FUNCTIONS_SHOWN = 4, FINDINGS_SHOWN = 4, CEILINGS_IN_A_ROW = 3 };

enum { LONG_SEARCH = 20 }; /* blocks */

#define LEAST_UTILIZATION 0.002 /* of a finding that is shown */

typedef struct {
    const profile_t *profile;
    const result_t *result;
    bool everything;
    FILE *stream;
} page_t;

static size_t shown(const page_t *page, size_t count, size_t most)
{
    return page->everything ? count : (size_t)smaller_of(count, most);
}

static bool is_scored(const result_t *result, size_t trace, measure_t measure)
{
    return result->jobs[trace].verdict == VERDICT_VALID &&
           counts_for(result, &result->jobs[trace], measure);
}

static void print_hotspots(const page_t *page)
{
    const hotspots_t *lines = &page->profile->lines, *functions = &page->profile->functions;
    table_t table = {0};
    char *list = NULL;

    table_headings(&table, ">  share|line|in|text");
    table_end_row(&table);
    for (size_t i = 0; i < shown(page, lines->count, LINES_SHOWN); i++) {
        const hotspot_t *line = &lines->items[i];

        table_number(&table, 100 * line->share, 1, "%");
        table_text(&table, PLAIN, "%s", path_name(line->source));
        table_text(&table, PLAIN, "%s()", line->function);
        table_text(&table, PLAIN, "%.64s", line->text ? line->text : "");
    }
    table_print(&table, page->stream);
    for (size_t i = 0; i < shown(page, functions->count, FUNCTIONS_SHOWN); i++)
        text_append(&list, "%s%s() %.0f%%", i ? ", " : "", functions->items[i].function,
                    100 * functions->items[i].share);
    report_line(page->stream, PLAIN, "  By function: %s.", list);
}

/* Such as "; a malloc visits 12.5 blocks, and a free 2.0". What is unknown is left out. */
static void append_visits(char **line, double by_malloc, double by_free)
{
    if (!isnan(by_malloc))
        text_append(line, " A malloc visits %.1f blocks", by_malloc);
    if (!isnan(by_malloc) && !isnan(by_free))
        text_append(line, ", and a free %.1f", by_free);
    if (!isnan(by_malloc))
        text_append(line, ".");
}

static void print_mean_visits(const page_t *page)
{
    double sums[2] = {0}, counts[2] = {0};
    char *line = NULL;

    for (size_t i = 0; i < page->result->count; i++) {
        const trace_profile_t *trace = &page->profile->traces[i];
        const double visits[2] = {trace->malloc_visits, trace->free_visits};

        for (size_t call = 0; call < 2; call++) {
            if (is_scored(page->result, i, MEASURE_SPEED) && !isnan(visits[call])) {
                sums[call] += visits[call];
                counts[call]++;
            }
        }
    }
    append_visits(&line, sums[0] / counts[0], sums[1] / counts[1]);
    if (fmax(sums[0] / counts[0], sums[1] / counts[1]) > LONG_SEARCH)
        text_append(&line, " Try shorter lists: segregated ones, or a tree.");
    if (line)
        report_line(page->stream, PLAIN, " %s", line);
}

static void print_worst_cases(const page_t *page)
{
    const result_t *result = page->result;
    const job_result_t *slowest = costliest_trace(result, MEASURE_SPEED), *worst = result->jobs;

    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].worst_call > worst->worst_call)
            worst = &result->jobs[i];
    if (slowest && result->count > 1) {
        const trace_profile_t *trace = &page->profile->traces[slowest - result->jobs];
        char *line = text_format("  It matters most on %s, at %.0f units an op.", slowest->job.name,
                                 (double)slowest->work / (double)slowest->job.length);

        append_visits(&line, trace->malloc_visits, trace->free_visits);
        report_line(page->stream, PLAIN, "%s", line);
    }

    size_t op = page->profile->traces[worst - result->jobs].worst_op;

    report_line(page->stream, PLAIN, "  The worst call is op %s of %s (%s), at %s units.",
                text_count(op + 1).text, worst->job.name, describe_op(worst->job.trace, op).text,
                text_count(worst->worst_call).text);
}

static void print_work(const page_t *page)
{
    const result_t *result = page->result;

    if (!page->profile->lines.count)
        return;
    report_line(page->stream, BOLD,
                "\nWhere the work goes: %.0f units of work for each op, which costs %.1f points",
                LAB_WORK_PER_SECOND / result->ops_per_second, points_missed(result, MEASURE_SPEED));
    print_hotspots(page);
    print_mean_visits(page);
    print_worst_cases(page);
}

static void print_space(const page_t *page)
{
    const findings_t *findings = &page->profile->findings;
    const result_t *result = page->result;

    report_line(page->stream, BOLD, "\nWhere the space goes: %.1f%% utilization costs %.1f points",
                100 * result->utilization, points_missed(result, MEASURE_UTILIZATION));
    for (size_t i = 0; i < shown(page, findings->count, FINDINGS_SHOWN); i++) {
        const finding_t *it = &findings->items[i];

        if (it->utilization < LEAST_UTILIZATION && !page->everything)
            break;
        report_line(page->stream, PLAIN, "  %4.1f  %s. Try %s.", it->points, it->message,
                    it->remedy);
        report_line(page->stream, FAINT, "        %s, op %s: %s.", it->trace->job.name,
                    text_count(it->op + 1).text, it->example);
    }
    if (!result_can_walk(result))
        fputs(
            "  Its blocks could not be read from the heap, so headers and padding count as gaps.\n"
            "  An mm_walk would tell them apart; see mm.h.\n",
            page->stream);
}

static void print_ceilings(const page_t *page)
{
    const result_t *result = page->result;
    const block_shape_t *shape = &page->profile->shape;
    table_t table = {0};
    double sum = 0, count = 0;

    for (size_t i = 0; i < smaller_of(result->count, CEILINGS_IN_A_ROW); i++)
        table_headings(&table, "  trace|>has|>ceiling");
    table_end_row(&table);
    for (size_t i = 0; i < result->count; i++) {
        if (!is_scored(result, i, MEASURE_UTILIZATION))
            continue;
        table_text(&table, PLAIN, "  %s", result->jobs[i].job.name);
        table_number(&table, 100 * result->jobs[i].utilization, 0, "%");
        table_number(&table, 100 * page->profile->traces[i].ceiling, 0, "%");
        sum += page->profile->traces[i].ceiling;
        count++;
    }
    if (table.count % table.columns)
        table_end_row(&table);
    report_line(page->stream, BOLD,
                "\nWhen to stop: with %u-byte alignment and %u bytes of tags a block, the ceiling "
                "is %.1f%%",
                (unsigned)shape->align, (unsigned)shape->overhead, 100 * sum / count);
    table_print(&table, page->stream);
}

void profile_text(const profile_t *profile, const result_t *result, bool everything, FILE *stream)
{
    page_t page = {profile, result, everything, stream};
    bool work_first =
        points_missed(result, MEASURE_SPEED) > points_missed(result, MEASURE_UTILIZATION);

    if (isnan(result->score))
        report_line(stream, PLAIN, "%s:", result->allocator->name);
    else
        report_line(stream, PLAIN, "%s: %.1f points, with its speed counted by the work meter",
                    result->allocator->name, result->score);
    if (work_first)
        print_work(&page);
    print_space(&page);
    if (!work_first)
        print_work(&page);
    print_ceilings(&page);
    report_warnings(result, stream);
    if (result->note)
        report_line(stream, PLAIN, "%s", result->note);
}

static void write_hotspots(const char *key, const hotspots_t *hotspots, json_t *json)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < hotspots->count; i++) {
        const hotspot_t *it = &hotspots->items[i];

        json_open(json, NULL, '{');
        if (it->source) {
            json_text(json, "source", it->source);
            json_text(json, "text", it->text);
        }
        json_text(json, "function", it->function);
        json_number(json, "share", it->share);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_finding(const finding_t *finding, json_t *json)
{
    json_open(json, NULL, '{');
    json_text(json, "kind", finding->kind);
    json_text(json, "message", finding->message);
    json_number(json, "points", finding->points);
    json_text(json, "remedy", finding->remedy);
    json_text(json, "trace", finding->trace->job.name);
    json_integer(json, "op", finding->op + 1);
    json_text(json, "example", finding->example);
    json_close(json, '}');
}

void profile_json(const profile_t *profile, const result_t *result, json_t *json)
{
    write_hotspots("lines", &profile->lines, json);
    write_hotspots("functions", &profile->functions, json);
    json_open(json, "findings", '[');
    for (size_t i = 0; i < profile->findings.count; i++)
        write_finding(&profile->findings.items[i], json);
    json_close(json, ']');
    json_open(json, "profiles", '[');
    for (size_t i = 0; i < result->count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "trace", result->jobs[i].job.name);
        json_number(json, "ceiling", profile->traces[i].ceiling);
        json_number(json, "malloc_visits", profile->traces[i].malloc_visits);
        json_number(json, "free_visits", profile->traces[i].free_visits);
        json_integer(json, "worst_op", profile->traces[i].worst_op + 1);
        json_close(json, '}');
    }
    json_close(json, ']');
}

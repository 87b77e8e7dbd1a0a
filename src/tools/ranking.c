/* A contest's ranking, as a table and as a chart. */
#include "tools/tools.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "report/report.h"

/* ---- The table ---- */

/* Prints a ranked contest. */

static void add_ranked_row(table_t *table, const contestant_t *contestant, size_t place)
{
    const result_t *result = &contestant->result;
    const job_result_t *failure = first_failure(result);

    table_number(table, failure || isnan(result->score.utilization) ? NAN : (double)place, 0, "");
    table_text(table, contestant->unbeaten ? BOLD : PLAIN, "%s%s", contestant->label,
               contestant->unbeaten ? " *" : "");
    table_number(table, 100 * result->score.utilization, 1, "%");
    table_number(table, 100 * result->score.utilization_over_time, 1, "%");
    if (!result->scoring->check) {
        add_speed(table, result, result->score.ops_per_second);
        add_ratio(table, result->score.speed_ratio);
        table_number(table, result->score.index, 1, "");
    }
    if (failure)
        table_text(table, BAD, "%s on %zu of %zu traces%s", verdict_name(failure->verdict),
                   result->score.failures, result->count,
                   result->score.passes ? "; figures are of the rest" : "");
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

        if (!result->score.failures && !isnan(result->score.utilization)) {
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
    double points =
        points_between(&second->score.card, &first->score.card, trace, MEASURE_UTILIZATION);

    table_text(table, PLAIN, "%s", first->jobs[trace].job.name);
    table_number(table, 100 * first->jobs[trace].utilization, 1, "%");
    table_number(table, 100 * second->jobs[trace].utilization, 1, "%");
    if (!first->scoring->check) {
        add_ratio(table, job_speed_ratio(&first->jobs[trace]));
        add_ratio(table, job_speed_ratio(&second->jobs[trace]));
        points += points_between(&second->score.card, &first->score.card, trace, MEASURE_SPEED);
    }
    table_number(table, course_points(first->scoring, points), 1, "");
}

/* For a contest of two: on which traces the winner got its lead. */
static void print_differences(const contest_t *contest, FILE *stream)
{
    const result_t *first = &contest->contestants[0]->result;
    const result_t *second = &contest->contestants[1]->result;
    table_t table = {0};

    if (first->count == 1 || first->score.failures || second->score.failures)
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
    if (contest->contestants[0]->settings.machine.lab == LAB_MALLOC)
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
    table_number(table, result->score.utilization, 4, "");
    table_number(table, timed_throughput(result, result->score.ops_per_second), 0, "");
    table_number(table, result->score.speed_ratio, 4, "");
    table_number(table, result->score.index, 2, "");
    table_text(table, PLAIN, contestant->unbeaten ? "yes" : "no");
    add_csv_parts(table, result, NULL);
    table_number(table, result->score.utilization_over_time, 4, "");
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

/* ---- The chart ---- */

/* Three panels, one above the other: the scatter, then each trace's utilization and speed. */

/* Pixels. Fixed margins tell us where gnuplot will put a point, and so where a label fits. */
enum { HEIGHT = 1100, LEFT = 80, RIGHT = 1070, CHARACTER_WIDTH = 7, KEY_COLUMN_GAP = 30 };
enum { SCATTER_BOTTOM = 670, SCATTER_TOP = 1060, BARS_HEIGHT = 190 };
enum { SPACE_BOTTOM = 330, SPEED_BOTTOM = 110, KEY_TOP = 605 };
enum { MOST_LABELS = 40, MOST_TRACE_NAMES = 60, LONGEST_NAME = 20, LONGEST_LABEL = 60 };

typedef struct {
    double low, high;
} span_t;

typedef struct {
    plot_t plot;
    contestant_t *const *contestants;
    size_t count;     /* of those with a score, which come first */
    span_t log_speed; /* the scatter's axes */
    span_t percent;
} chart_t;

static double log_speed_of(const result_t *result)
{
    return log10(result->score.speed_ratio);
}

/* The end of a long path says more than its start. */
static const char *tail_of(const char *text, size_t length)
{
    const char *tail = strlen(text) > length ? text + strlen(text) - length : text;

    while ((*tail & 0xc0) == 0x80) /* in the middle of a UTF-8 character */
        tail++;
    return tail;
}

static span_t padded(span_t span, double least)
{
    double margin = fmax(least, (span.high - span.low) / 8);

    return (span_t){span.low - margin, span.high + margin};
}

static void choose_axes(chart_t *chart, size_t all)
{
    span_t x = {INFINITY, -INFINITY}, y = x;

    for (size_t i = 0; i < all; i++) {
        const result_t *result = &chart->contestants[i]->result;

        if (!result->score.failures) {
            x = (span_t){fmin(x.low, log_speed_of(result)), fmax(x.high, log_speed_of(result))};
            y = (span_t){fmin(y.low, 100 * result->score.utilization),
                         fmax(y.high, 100 * result->score.utilization)};
        }
    }
    chart->log_speed = padded(x, 0.2);
    chart->percent = padded(y, 2);
}

static void start_panel(chart_t *chart, int bottom, int top)
{
    fprintf(chart->plot.script,
            "\nunset label\nunset arrow\nunset logscale\n"
            "set lmargin at screen %g\nset rmargin at screen %g\n"
            "set bmargin at screen %g\nset tmargin at screen %g\n",
            (double)LEFT / PLOT_WIDTH, (double)RIGHT / PLOT_WIDTH, (double)bottom / HEIGHT,
            (double)top / HEIGHT);
}

static void write_label(chart_t *chart, const char *text, double x, double y, const char *style)
{
    fputs("set label ", chart->plot.script);
    plot_text(&chart->plot, text);
    fprintf(chart->plot.script, " at screen %g, screen %g %s\n", x / PLOT_WIDTH, y / HEIGHT, style);
}

/* How far along an axis of that many pixels the value lies. */
static double position(double value, span_t span, double pixels)
{
    return (value - span.low) / (span.high - span.low) * pixels;
}

static void label_points(chart_t *chart)
{
    label_t *labels = allocate(chart->count, sizeof *labels);

    for (size_t i = 0; i < chart->count; i++) {
        const contestant_t *contestant = chart->contestants[i];
        size_t length = strlen(tail_of(contestant->label, LONGEST_LABEL));

        labels[i] = (label_t){
            .x = position(log_speed_of(&contestant->result), chart->log_speed, RIGHT - LEFT),
            .y = position(100 * contestant->result.score.utilization, chart->percent,
                          SCATTER_TOP - SCATTER_BOTTOM),
            .width = i < MOST_LABELS ? (double)(CHARACTER_WIDTH * length) : 0};
    }
    labels_place(labels, chart->count, RIGHT - LEFT, SCATTER_TOP - SCATTER_BOTTOM);
    for (const label_t *label = labels; label < labels + chart->count; label++) {
        bool on_left = label->left < label->x;
        double x = LEFT + label->left + (on_left ? label->width : 0);
        double y = SCATTER_BOTTOM + label->middle;

        if (label->placed)
            write_label(chart, tail_of(chart->contestants[label - labels]->label, LONGEST_LABEL), x,
                        y, on_left ? "right front" : "left front");
        if (label->placed && label->detached)
            fprintf(chart->plot.script,
                    "set arrow from screen %g, screen %g to screen %g, screen %g nohead lc 10\n",
                    (LEFT + label->x) / PLOT_WIDTH, (SCATTER_BOTTOM + label->y) / HEIGHT,
                    x / PLOT_WIDTH, y / HEIGHT);
    }
}

/* A contestant that has only a speed is a vertical line, named above the panel. */
static void mark_speed_only(chart_t *chart, size_t all)
{
    for (size_t i = chart->count; i < all && !chart->contestants[i]->result.score.failures; i++) {
        double at = position(log_speed_of(&chart->contestants[i]->result), chart->log_speed, 1);

        fprintf(chart->plot.script, "set arrow from graph %g, 0 to graph %g, 1 nohead lc 7 dt 2\n",
                at, at);
        write_label(chart, tail_of(chart->contestants[i]->label, LONGEST_NAME),
                    LEFT + at * (RIGHT - LEFT),
                    SCATTER_TOP + 8 + (double)((i - chart->count) % 3 * 12), "center");
    }
}

static void draw_scatter(chart_t *chart, size_t all)
{
    start_panel(chart, SCATTER_BOTTOM, SCATTER_TOP);
    for (size_t i = 0; i < chart->count; i++) {
        const contestant_t *contestant = chart->contestants[i];

        fprintf(chart->plot.data, "%g %g %zu %d\n", contestant->result.score.speed_ratio,
                100 * contestant->result.score.utilization, i < PLOT_COLOURS ? i + 1 : 10,
                contestant->unbeaten);
    }
    label_points(chart);
    mark_speed_only(chart, all);
    fputs("set logscale x\nset xtics (", chart->plot.script);
    for (int power = (int)floor(chart->log_speed.low); power < chart->log_speed.high; power++)
        fprintf(chart->plot.script, "%s1e%d, 2e%d, 5e%d", power > chart->log_speed.low ? ", " : "",
                power, power, power);
    fprintf(chart->plot.script,
            ")\nset format x '%%gx'\n"
            "set xlabel 'throughput over the reference, which is libc by default (ringed: unbeaten "
            "on both)'\n"
            "set ylabel 'utilization, %%'\n"
            "plot [%g:%g] [%g:%g] data index 0 using 1:2:3 with points pt 7 ps 1.1 lc variable, "
            "data index 0 using 1:($4 > 0 ? $2 : NaN) with points pt 6 ps 1.8 lc 7\n",
            pow(10, chart->log_speed.low), pow(10, chart->log_speed.high), chart->percent.low,
            chart->percent.high);
}

static void draw_key(chart_t *chart, size_t shown)
{
    double x = LEFT, y = KEY_TOP;

    for (size_t i = 0; i < shown; i++) {
        const char *label = tail_of(chart->contestants[i]->label, LONGEST_LABEL - LONGEST_NAME);
        char *style = text_format("left point pt 5 lc %zu offset 1, 0", i + 1);
        double width = (double)(CHARACTER_WIDTH * strlen(label) + KEY_COLUMN_GAP);

        if (x + width > PLOT_WIDTH) {
            x = LEFT;
            y -= LABEL_HEIGHT;
        }
        write_label(chart, label, x, y, style);
        x += width;
    }
}

/* A row for each bar: its middle, utilization, speed ratio and colour. Returns the groups. */
static size_t write_bars(chart_t *chart, size_t shown, strings_t *names)
{
    const result_t *first = &chart->contestants[0]->result;

    fputs("\n\n", chart->plot.data);
    for (size_t t = 0; t < first->count; t++) {
        if (!counts_for(first, &first->jobs[t], MEASURE_UTILIZATION) &&
            !counts_for(first, &first->jobs[t], MEASURE_SPEED))
            continue;
        for (size_t i = 0; i < shown; i++) {
            const job_result_t *trace = &chart->contestants[i]->result.jobs[t];

            fprintf(chart->plot.data, "%g %g %g %zu\n",
                    (double)names->count + 0.1 + 0.8 * ((double)i + 0.5) / (double)shown,
                    fabs(100 * trace->utilization), fabs(job_speed_ratio(trace)), i + 1);
        }
        strings_add(names, tail_of(first->jobs[t].job.name, LONGEST_NAME));
    }
    return names->count;
}

static void draw_bars(chart_t *chart)
{
    size_t shown = chart->count < PLOT_COLOURS ? chart->count : PLOT_COLOURS;
    strings_t names = {0};
    size_t groups = write_bars(chart, shown, &names);

    start_panel(chart, SPACE_BOTTOM, SPACE_BOTTOM + BARS_HEIGHT);
    draw_key(chart, shown);
    fprintf(chart->plot.script,
            "unset xtics\nunset xlabel\nset boxwidth %g\n"
            "plot [0:%zu] [0:100] data index 1 using 1:2:4 with boxes lc variable\n",
            0.8 / (double)shown, groups);
    start_panel(chart, SPEED_BOTTOM, SPEED_BOTTOM + BARS_HEIGHT);
    for (size_t i = 0; i < groups; i += 1 + groups / MOST_TRACE_NAMES)
        write_label(chart, names.items[i],
                    LEFT + ((double)i + 0.5) / (double)groups * (RIGHT - LEFT), SPEED_BOTTOM - 10,
                    "right rotate by 45");
    fprintf(chart->plot.script,
            "set logscale y\nset ylabel 'throughput over the reference'\n"
            "plot [0:%zu] [*<0.1:2<*] data index 1 using 1:3:4 with boxes lc variable\n",
            groups);
}

bool ranking_plot(const contest_t *contest, const char *path)
{
    chart_t chart = {.contestants = contest->contestants};

    while (chart.count < contest->count && !chart.contestants[chart.count]->result.score.failures &&
           !isnan(chart.contestants[chart.count]->result.score.index))
        chart.count++;
    if (!chart.count) {
        warning("no contestant has a score, so %s was not drawn", path);
        return true;
    }
    choose_axes(&chart, contest->count);
    plot_start(&chart.plot);
    fputs("unset key\nset multiplot\n", chart.plot.script);
    draw_scatter(&chart, contest->count);
    draw_bars(&chart);
    fputs("unset multiplot\n", chart.plot.script);
    return plot_finish(&chart.plot, path, HEIGHT);
}

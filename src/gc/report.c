/* The table, the JSON and the chart of `mdriver gc`. */
#include "gc/report.h"

#include <math.h>
#include <string.h>

#include "base/table.h"
#include "report/failures.h"
#include "report/json.h"
#include "report/plot.h"

enum { PANEL_COLUMNS = 3, PANEL_HEIGHT = 360 };

/* Its label, less the heap, which has a column of its own. */
static char *collector_label(const contestant_t *contestant)
{
    const char *label = contestant->label, *heap = strstr(label, " heap=");

    if (!heap)
        return text_copy(label);

    const char *rest = heap + 1 + strcspn(heap + 1, " ");

    return text_format("%.*s%s", (int)(heap - label), label, rest);
}

static void add_row(table_t *table, const contestant_t *contestant, const job_result_t *it)
{
    char *name = collector_label(contestant);
    uint64_t live = job_peak_bytes(&it->job);

    table_text(table, PLAIN, "%s", it->job.name);
    table_text(table, PLAIN, "%s", name);
    table_text(table, PLAIN, "%s", text_size(it->job.heap_limit).text);
    table_text(table, verdict_style(it), "%s", verdict_name(it->verdict));
    if (it->verdict == VERDICT_VALID) {
        table_number(table, job_ops_per_second(it) / 1000, 0, "");
        table_count(table, it->collector.collections);
        table_number(table, 1e6 * it->collector.longest_pause, 1, "");
        table_number(table, 1e6 * it->collector.pause_99, 1, "");
        table_number(table, (double)it->heap_bytes / (double)live, 2, "x");
        if (it->collector.leaked_bytes)
            table_text(table, BOLD, "%s", text_size(it->collector.leaked_bytes).text);
        else
            table_text(table, PLAIN, "0");
    }
    table_end_row(table);
}

void collectors_text(const contest_t *contest, FILE *stream)
{
    table_t table = {0};

    table_headings(&table,
                   "workload|collector|>limit|verdict|>Kops/s|>collections|>longest us|>p99 us|"
                   ">heap/live|>leaked");
    table_end_row(&table);
    for (size_t w = 0; w < contest->contestants[0]->result.count; w++)
        for (size_t i = 0; i < contest->count; i++)
            add_row(&table, contest->contestants[i], &contest->contestants[i]->result.jobs[w]);
    table_print(&table, stream);
    for (size_t i = 0; i < contest->count; i++) {
        char *label = text_defuse(text_copy(contest->contestants[i]->label));

        if (first_failure(&contest->contestants[i]->result)) {
            fprintf(stream, "\n%s:", label);
            report_failures(&contest->contestants[i]->result, stream);
        }
    }
}

static void write_row(json_t *json, const contestant_t *contestant, const job_result_t *it)
{
    char *name = collector_label(contestant);

    json_open(json, NULL, '{');
    json_text(json, "collector", name);
    json_text(json, "workload", it->job.name);
    json_text(json, "verdict", verdict_name(it->verdict));
    json_integer(json, "ops", it->job.length);
    json_integer(json, "heap_limit", it->job.heap_limit);
    json_integer(json, "peak_live_bytes", job_peak_bytes(&it->job));
    if (it->verdict == VERDICT_VALID) {
        json_integer(json, "heap_bytes", it->heap_bytes);
        json_integer(json, "collections", it->collector.collections);
        json_integer(json, "leaked_bytes", it->collector.leaked_bytes);
        json_number(json, "seconds", it->seconds);
        json_number(json, "ops_per_sec", job_ops_per_second(it));
        json_number(json, "longest_pause_seconds", it->collector.longest_pause);
        json_number(json, "p99_pause_seconds", it->collector.pause_99);
    } else {
        json_literal(json, "collections", "null");
        json_literal(json, "leaked_bytes", "null");
        report_json_failure(it, json);
    }
    json_close(json, '}');
}

void collectors_json(const contest_t *contest, FILE *stream)
{
    json_t json = {.stream = stream};

    json_open(&json, NULL, '[');
    for (size_t w = 0; w < contest->contestants[0]->result.count; w++)
        for (size_t i = 0; i < contest->count; i++)
            write_row(&json, contest->contestants[i], &contest->contestants[i]->result.jobs[w]);
    json_close(&json, ']');
}

/* Each line is a block of the data. It starts off the chart, since a block may not be empty. */
static void write_line(plot_t *plot, const contest_t *contest, size_t w, const char *name)
{
    fputs("0 nan\n", plot->data);
    for (size_t i = 0; i < contest->count; i++) {
        const contestant_t *contestant = contest->contestants[i];
        const job_result_t *it = &contestant->result.jobs[w];
        char *own = collector_label(contestant);

        if (text_equal(own, name) && it->verdict == VERDICT_VALID)
            fprintf(plot->data, "%g %g\n",
                    (double)it->job.heap_limit / (double)job_peak_bytes(&it->job),
                    1000 * it->seconds);
    }
    fputs("\n\n", plot->data);
}

static void draw_panel(plot_t *plot, const contest_t *contest, size_t w, const strings_t *names)
{
    const workload_t *workload = contest->contestants[0]->result.jobs[w].job.workload;
    double widest = 1, slowest = 1e-4;

    for (size_t i = 0; i < contest->count; i++) {
        widest = fmax(widest, (double)contest->contestants[i]->result.jobs[w].job.heap_limit /
                                  (double)workload->peak_live_bytes);
        slowest = fmax(slowest, contest->contestants[i]->result.jobs[w].seconds);
    }
    fprintf(plot->script, "set title '%s, %s live'\n%s key\nplot [1:%g] [0:%g] ", workload->name,
            text_size(workload->peak_live_bytes).text, w ? "unset" : "set", 1.05 * widest,
            1100 * slowest);
    for (size_t line = 0; line < names->count; line++) {
        write_line(plot, contest, w, names->items[line]);
        fprintf(plot->script,
                "%sdata index %zu using 1:2 with linespoints pt 7 ps 0.7 lw 2 lc %zu title ",
                line ? ", " : "", w * names->count + line, line + 1);
        plot_text(plot, names->items[line]);
    }
    fputc('\n', plot->script);
}

bool collectors_plot(const contest_t *contest, const char *path)
{
    size_t panels = contest->contestants[0]->result.count;
    size_t columns = panels < PANEL_COLUMNS ? panels : PANEL_COLUMNS;
    size_t rows = (panels + columns - 1) / columns;
    strings_t names = {0};
    plot_t plot;

    for (size_t i = 0; i < contest->count; i++) {
        char *name = collector_label(contest->contestants[i]);

        strings_add_once(&names, name);
    }
    plot_start(&plot);
    fprintf(plot.script,
            "set xlabel 'heap limit / peak live bytes'\nset ylabel 'time, ms'\n"
            "set multiplot layout %zu, %zu\n",
            rows, columns);
    for (size_t w = 0; w < panels; w++)
        draw_panel(&plot, contest, w, &names);
    fputs("unset multiplot\n", plot.script);
    return plot_finish(&plot, path, (int)rows * PANEL_HEIGHT);
}

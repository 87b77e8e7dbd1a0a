/* What a run on simulated cores found: its table, races, costs and interleavings. */
#include "report/report_private.h"

/* ---- The runs ---- */

static double time_for_an_op(const job_result_t *run)
{
    return run->verdict == VERDICT_VALID ? (double)run->work / (double)run->job.length : NAN;
}

static bool is_same_workload(const job_result_t *a, const job_result_t *b)
{
    return text_equal(a->job.crew->workload, b->job.crew->workload);
}

/* Over the same workload on one core. */
static double speed_up_of(const result_t *result, const job_result_t *run)
{
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (it->job.crew->cores == 1 && is_same_workload(it, run))
            return time_for_an_op(it) / time_for_an_op(run);
    return NAN;
}

void report_runs(const result_t *result, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "workload|>cores|verdict|>time/op|>speed-up|>heap/payload");
    table_end_row(&table);
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        bool is_first = it == result->jobs || !is_same_workload(it, it - 1);

        table_text(&table, PLAIN, "%s", is_first ? it->job.crew->workload : "");
        table_count(&table, it->job.crew->cores);
        table_text(&table, verdict_style(it), "%s", verdict_name(it->verdict));
        table_number(&table, time_for_an_op(it), 1, "");
        table_number(&table, speed_up_of(result, it), 2, "x");
        table_number(&table, 1 / it->utilization, 1, "x");
    }
    table_print(&table, stream);
}

/* ---- Steps ---- */

static const char *const DEEDS[DEED_COUNT] = {[DEED_READ] = "reads",
                                              [DEED_WRITE] = "writes",
                                              [DEED_LOCK] = "locks",
                                              [DEED_UNLOCK] = "unlocks",
                                              [DEED_SPIN] = "is still at"};

static char *describe_place(const frame_t *place)
{
    return text_copy(place->file ? describe_frame(place).text : "a line that is not known");
}

static char *describe_wait(const step_taken_t *wait, const step_taken_t *holder)
{
    char *text = text_format("thread %u %s %s at %s", wait->thread + 1,
                             wait->deed == DEED_LOCK ? "waits for" : "keeps using", wait->object,
                             describe_place(&wait->place));

    if (holder->place.file)
        text_append(&text, "\n    thread %u %s it at %s%s", holder->thread + 1,
                    holder->deed == DEED_LOCK ? "took" : "last changed",
                    describe_place(&holder->place),
                    holder->returned_call
                        ? text_format(", in an %s that has since returned", holder->returned_call)
                        : "");
    return text;
}

char *describe_interleaving(const interleaving_t *story)
{
    char *text = text_copy("");

    if (story->kind == INTERLEAVING_CUT)
        text_append(
            &text, "The last time that one thread wrote a word in the middle of another's call:\n");
    if (story->kind == INTERLEAVING_LAST && story->count)
        text_append(&text, "The last steps:\n");
    for (const step_taken_t *it = story->steps; it < story->steps + story->count; it++) {
        if (story->kind == INTERLEAVING_STUCK) {
            text_append(&text, "%s\n", describe_wait(it, it + 1));
            it++;
        } else {
            text_append(&text, "  thread %u, op %-6zu %s %s %s\n", it->thread + 1, it->op + 1,
                        describe_place(&it->place), DEEDS[it->deed], it->object);
        }
    }
    if (story->delayed.file)
        text_append(&text, "In this run, threads were held up at %s, as a busy system may do.\n",
                    describe_line(&story->delayed).text);
    return text;
}

/* ---- Races and costs ---- */

static char *describe_race(const located_race_t *race)
{
    const step_taken_t *a = &race->sides[0], *b = &race->sides[1];

    return text_format("%s %s %s, and on another thread %s %s it", describe_place(&a->place),
                       DEEDS[a->deed], a->object, describe_place(&b->place), DEEDS[b->deed]);
}

static void print_races(const result_t *result, FILE *stream)
{
    enum { MOST_SHOWN = 5 };
    const thread_findings_t *findings = result->threads;

    if (findings->race_count == 0)
        return;
    report_line(stream, BOLD, "Data races, where nothing puts two threads' accesses in order:");
    for (size_t i = 0; i < findings->race_count && i < MOST_SHOWN; i++)
        report_line(stream, PLAIN, "  %s", describe_race(&findings->races[i]));
    if (findings->race_count > MOST_SHOWN)
        fprintf(stream, "  and %zu more, which --json lists\n", findings->race_count - MOST_SHOWN);
    if (!first_failure(result))
        fputs("No harm came of them in these runs, so they are only a warning.\n", stream);
    fputc('\n', stream);
}

static void print_costs(const thread_findings_t *findings, FILE *stream)
{
    enum { MOST_SHOWN = 6 };
    const double least = 0.01;

    for (size_t i = 0; i < findings->cost_count && i < MOST_SHOWN; i++) {
        const line_cost_t *it = &findings->costs[i];

        if (it->share < least)
            break;
        if (i == 0)
            fprintf(stream, "Where the threads' time goes, on %u cores:\n",
                    findings->cores_of_costs);
        report_line(stream, PLAIN, "  %3.0f%%  %-35s %s", 100 * it->share,
                    it->is_lock ? "waiting for a lock" : "fetching another core's cache line",
                    describe_frame(&it->place).text);
    }
    if (findings->cost_count && findings->costs[0].share >= least)
        fputc('\n', stream);
}

void report_threads(const result_t *result, FILE *stream)
{
    if (!result->threads)
        return;
    print_races(result, stream);
    if (!first_failure(result))
        print_costs(result->threads, stream);
}

/* ---- JSON ---- */

static void write_races(const thread_findings_t *findings, json_t *json)
{
    json_open(json, "races", '[');
    for (const located_race_t *it = findings->races; it < findings->races + findings->race_count;
         it++) {
        json_open(json, NULL, '{');
        json_open(json, "sources", '[');
        json_text(json, NULL, describe_line(&it->sides[0].place).text);
        json_text(json, NULL, describe_line(&it->sides[1].place).text);
        json_close(json, ']');
        json_text(json, "run", it->run);
        json_text(json, "message", describe_race(it));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_costs(const thread_findings_t *findings, json_t *json)
{
    json_open(json, "costs", '[');
    for (const line_cost_t *it = findings->costs; it < findings->costs + findings->cost_count;
         it++) {
        json_open(json, NULL, '{');
        json_text(json, "source", describe_line(&it->place).text);
        json_text(json, "kind", it->is_lock ? "lock" : "cache-line");
        json_number(json, "share", it->share);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_json_threads(const result_t *result, json_t *json)
{
    if (!result->threads)
        return;
    if (first_failure(result))
        report_json_failure(first_failure(result), &result->build, json);
    write_races(result->threads, json);
    write_costs(result->threads, json);
    json_open(json, "runs", '[');
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        json_open(json, NULL, '{');
        json_text(json, "workload", it->job.crew->workload);
        json_integer(json, "cores", it->job.crew->cores);
        json_text(json, "verdict", verdict_name(it->verdict));
        json_integer(json, "ops", it->job.length);
        json_number(json, "time", it->verdict == VERDICT_VALID ? (double)it->work : NAN);
        json_number(json, "speed_up", speed_up_of(result, it));
        json_number(json, "utilization", it->utilization);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* ---- The chart ---- */

/* A block of the data, for the runs of one workload. It starts off the chart, so is never empty. */
static void write_scaling(plot_t *plot, const result_t *result, const job_result_t *first)
{
    fputs("1 nan\n", plot->data);
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (is_same_workload(it, first) && it->verdict == VERDICT_VALID)
            fprintf(plot->data, "%u %g\n", it->job.crew->cores, 1000 / time_for_an_op(it));
    fputs("\n\n", plot->data);
}

bool threads_plot(const result_t *const *results, const strings_t *labels, const char *path)
{
    enum { COLUMNS = 3, HEIGHT_OF_ROW = 420 };
    const job_result_t *runs = results[0]->jobs, *end = runs + results[0]->count;
    size_t panels = 1, block = 0;
    double fastest = 1;
    plot_t plot;

    for (const job_result_t *it = runs + 1; it < end; it++)
        if (!is_same_workload(it, it - 1))
            panels++;
    for (size_t i = 0; i < labels->count; i++)
        for (size_t k = 0; k < results[i]->count; k++)
            fastest = fmax(fastest, 1000 / time_for_an_op(&results[i]->jobs[k]));

    size_t columns = (size_t)smaller_of(panels, COLUMNS), rows = (panels + columns - 1) / columns;

    plot_start(&plot);
    fprintf(plot.script,
            "set xlabel 'cores'\nset ylabel 'ops in 1,000 units of time'\nset logscale xy 2\n"
            "set key top left\nset multiplot layout %zu, %zu\n",
            rows, columns);
    for (const job_result_t *it = runs; it < end; it++) {
        if (it != runs && is_same_workload(it, it - 1))
            continue;
        fputs("set title ", plot.script);
        plot_text(&plot, it->job.crew->workload);
        fprintf(plot.script, "\nplot [0.9:9] [0.5:%g] ", 4 * fastest);
        for (size_t i = 0; i < labels->count; i++) {
            write_scaling(&plot, results[i], it);
            fprintf(plot.script,
                    "%sdata index %zu using 1:2 with linespoints pt 7 lw 2 lc %zu title ",
                    i ? ", " : "", block++, i % PLOT_COLOURS + 1);
            plot_text(&plot, labels->items[i]);
        }
        fputs("\nunset key\n", plot.script);
    }
    fputs("unset multiplot\n", plot.script);
    return plot_finish(&plot, path, (int)rows * HEIGHT_OF_ROW);
}

/* The garbage collector lab. */
#include "tools/tools.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- Workloads ---- */

/* Each workload is a function that lays down steps. */

/* Roots. Those from SCRATCH up are a stack, for building things. */
enum { TABLE, HOLDER, OTHER, SCRATCH };

typedef struct {
    workload_t *workload;
    dice_t generator;
} maker_t;

static void step(maker_t *maker, step_t it)
{
    workload_t *workload = maker->workload;

    workload->steps = grow(workload->steps, workload->step_count, sizeof it);
    workload->steps[workload->step_count++] = it;
}

static void make(maker_t *maker, unsigned target, uint64_t slots, uint64_t bytes)
{
    step(maker, (step_t){STEP_NEW, (uint16_t)target, 0, (uint32_t)slots, (uint32_t)bytes});
}

static void load(maker_t *maker, unsigned target, unsigned holder, uint64_t slot)
{
    step(maker, (step_t){STEP_LOAD, (uint16_t)target, (uint16_t)holder, (uint32_t)slot, 0});
}

static void store(maker_t *maker, unsigned holder, uint64_t slot, unsigned target)
{
    step(maker, (step_t){STEP_STORE, (uint16_t)target, (uint16_t)holder, (uint32_t)slot, 0});
}

static void clear(maker_t *maker, unsigned target)
{
    step(maker, (step_t){STEP_CLEAR, (uint16_t)target, 0, 0, 0});
}

/* Objects that die at once. */
static void litter(maker_t *maker, unsigned count, uint64_t largest)
{
    while (count--)
        make(maker, OTHER, 0, draw_between(&maker->generator, 8, largest));
}

static void make_tree(maker_t *maker, unsigned root, uint64_t depth)
{
    make(maker, root, 2, 8);
    for (unsigned side = 0; side < 2 && depth > 1; side++) {
        make_tree(maker, root + 1, depth - 1);
        store(maker, root, side, root + 1);
    }
}

static void trees(maker_t *maker)
{
    enum { LASTING = 14, TREES = 5000 };

    make_tree(maker, SCRATCH, LASTING);
    for (int i = 0; i < TREES; i++)
        make_tree(maker, SCRATCH + LASTING, draw_between(&maker->generator, 4, 8));
}

static void list(maker_t *maker)
{
    enum { NODES = 1000000, LITTER = 60000 };

    for (unsigned i = 0; i < NODES; i++) {
        make(maker, SCRATCH + i % 2, 1, 8);
        store(maker, SCRATCH + i % 2, 0, SCRATCH + (i + 1) % 2);
    }
    litter(maker, LITTER, 16 << 10);
}

/* The values get larger as time goes by, so that the holes of old ones do not suit new ones. */
static void cache(maker_t *maker)
{
    enum { ENTRIES = 2000, TURNS = 100000 };

    make(maker, TABLE, ENTRIES, 0);
    for (uint64_t i = 0; i < TURNS; i++) {
        uint64_t largest = 64 + 2000 * i / TURNS;

        make(maker, HOLDER, 1, 16);
        make(maker, OTHER, 0, draw_between(&maker->generator, 16, i % 500 ? largest : 4 * largest));
        store(maker, HOLDER, 0, OTHER);
        store(maker, TABLE, draw_between(&maker->generator, 0, ENTRIES - 1), HOLDER);
    }
}

/* Each node points to the one before it, and to the first, which points to the last. */
static void make_ring(maker_t *maker, uint64_t nodes)
{
    make(maker, HOLDER, 2, 8);
    load(maker, SCRATCH, HOLDER, 0);
    for (unsigned i = 1; i < nodes; i++) {
        make(maker, SCRATCH + i % 2, 2, 8);
        store(maker, SCRATCH + i % 2, 0, SCRATCH + (i + 1) % 2);
        store(maker, SCRATCH + i % 2, 1, HOLDER);
        store(maker, HOLDER, 0, SCRATCH + i % 2);
    }
}

/* Fewer rings die than live, so that even a collector which never frees one has room. */
static void cycles(maker_t *maker)
{
    enum { RINGS = 2000, REPLACED = 1500 };

    make(maker, TABLE, RINGS, 0);
    for (uint64_t i = 0; i < RINGS + REPLACED; i++) {
        make_ring(maker, draw_between(&maker->generator, 2, 20));
        store(maker, TABLE, i < RINGS ? i : draw_between(&maker->generator, 0, RINGS - 1), HOLDER);
        litter(maker, 100, 100);
    }
}

static void old_to_young(maker_t *maker)
{
    enum { HOLDERS = 8000, TURNS = 100000 };

    make(maker, TABLE, HOLDERS, 0);
    for (uint64_t i = 0; i < HOLDERS; i++) {
        make(maker, HOLDER, 2, 32);
        store(maker, TABLE, i, HOLDER);
    }
    for (int i = 0; i < TURNS; i++) {
        load(maker, HOLDER, TABLE, draw_between(&maker->generator, 0, HOLDERS - 1));
        litter(maker, 4, 64);
        store(maker, HOLDER, draw_between(&maker->generator, 0, 1), OTHER);
    }
}

/* The table is in tiers, and an edge only ever points to a lower one. So there are no cycles. */
static void mutation(maker_t *maker)
{
    enum { TIER = 1000, TIERS = 4, SLOTS = 3, TURNS = 250000 };

    make(maker, TABLE, TIERS * TIER, 0);
    for (uint64_t i = 0; i < TURNS; i++) {
        uint64_t entry =
            i < TIERS * TIER ? i : draw_between(&maker->generator, 0, TIERS * TIER - 1);

        if (i < TIERS * TIER || draw_between(&maker->generator, 0, 2)) {
            make(maker, HOLDER, SLOTS, draw_power_law(&maker->generator, (range_t){8, 2048}));
            store(maker, TABLE, entry, HOLDER);
        } else {
            load(maker, HOLDER, TABLE, entry);
        }
        if (entry >= TIER && draw_between(&maker->generator, 0, 7))
            load(maker, OTHER, TABLE, draw_between(&maker->generator, 0, entry / TIER * TIER - 1));
        else
            clear(maker, OTHER);
        store(maker, HOLDER, draw_between(&maker->generator, 0, SLOTS - 1), OTHER);
    }
}

static const struct {
    const char *name;
    void (*run)(maker_t *maker);
} WORKLOADS[] = {{"trees", trees},
                 {"list", list},
                 {"cache", cache},
                 {"cycles", cycles},
                 {"old-to-young", old_to_young},
                 {"mutation", mutation}};

/* Searching after every step would be quadratic, so it looks about as often as it can afford. */
static uint64_t peak_of(const workload_t *workload)
{
    uint64_t peak = 0;
    graph_t graph;

    if (!graph_start(&graph, workload->steps, workload->step_count))
        must_have(NULL);
    for (size_t i = 0, next = 0; i < workload->step_count; i++) {
        graph_apply(&graph, &workload->steps[i]);
        if (i < next && i + 1 < workload->step_count)
            continue;
        graph_search(&graph, NULL);
        peak = larger_of(peak, graph.live_bytes);
        next = i + (size_t)graph.live_objects / 4;
    }
    graph_free(&graph);
    return peak;
}

bool workloads_make(workloads_t *workloads, const strings_t *names, uint64_t seed)
{
    strings_t known = {0};

    *workloads = (workloads_t){0};
    for (size_t i = 0; i < COUNT(WORKLOADS); i++)
        strings_add(&known, WORKLOADS[i].name);

    char *choices = strings_join(&known, ", ");

    for (size_t i = 0; i < names->count; i++)
        if (!strings_contain(&known, names->items[i]))
            return fail("'%.40s' is not one of the workloads: %s", names->items[i], choices);
    workloads->items = allocate(COUNT(WORKLOADS), sizeof(workload_t));
    for (size_t i = 0; i < COUNT(WORKLOADS); i++) {
        if (names->count && !strings_contain(names, WORKLOADS[i].name))
            continue;

        workload_t *workload = &workloads->items[workloads->count++];
        maker_t maker = {workload, {seed}};

        workload->name = WORKLOADS[i].name;
        WORKLOADS[i].run(&maker);
        workload->peak_live_bytes = peak_of(workload);
    }
    return true;
}

/* ---- Timing ---- */

/* Times a collector: whole passes for its throughput, and single steps for its pauses. */

static const pass_t PASSES[] = {PASS_TIMED, PASS_PAUSES, PASS_TIMED, PASS_PAUSES, PASS_TIMED};

static int longest_first(const void *a, const void *b)
{
    uint32_t first = ((const pause_t *)a)->nanoseconds, second = ((const pause_t *)b)->nanoseconds;

    if (first == second)
        return 0;
    return first > second ? -1 : 1;
}

/* Each step's shorter time counts, so that being interrupted once is not taken for a pause. */
static void keep_shorter(pause_t *pauses, const pause_t *logged, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pauses[i].nanoseconds == 0 || logged[i].nanoseconds < pauses[i].nanoseconds)
            pauses[i].nanoseconds = logged[i].nanoseconds;
        pauses[i].collected = logged[i].collected;
    }
}

/* The pauses are the steps in which it collected. If it never did, they are all of its steps. */
static void rank_pauses(pause_t *pauses, size_t steps, collector_figures_t *figures)
{
    size_t count = 0;
    uint64_t longest = 0;

    for (size_t i = 0; i < steps; i++) {
        longest = larger_of(longest, pauses[i].nanoseconds);
        if (pauses[i].collected || figures->collections == 0)
            pauses[count++] = pauses[i];
    }
    qsort(pauses, count, sizeof *pauses, longest_first);

    size_t longer = count / 100;

    figures->longest_pause = (double)longest / 1e9;
    figures->pause_99 = count ? pauses[longer].nanoseconds / 1e9 : NAN;
}

static bool measure(const result_t *whole, job_result_t *result)
{
    size_t steps = result->job.length;
    pause_t *pauses = allocate(steps, sizeof *pauses);
    plan_t plan = plan_for(whole, result);

    plan.extras.prefault = result->heap_bytes;

    worker_t worker = {.plan = plan};
    bool ran = true;

    for (size_t i = 0; i < COUNT(PASSES); i++) {
        ran = replay(&worker, PASSES[i]);
        if (!ran || !judge_pass(&worker, NULL, result))
            break;
        if (PASSES[i] == PASS_TIMED)
            result->seconds = fmin(result->seconds, (double)worker.status.nanoseconds / 1e9);
        else
            keep_shorter(pauses, worker.shared.pauses, steps);
    }
    if (ran && result->verdict == VERDICT_VALID)
        rank_pauses(pauses, steps, &result->collector);
    worker_close(&worker);
    release(pauses);
    return ran;
}

bool measure_pauses(result_t *result)
{
    for (size_t i = 0; i < result->count; i++) {
        if (result->jobs[i].verdict == VERDICT_VALID && !measure(result, &result->jobs[i]))
            return false;
        progress_step("timing");
    }
    return true;
}

/* ---- The report ---- */

/* The table, the JSON and the chart of `mdriver gc`. */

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
        report_json_failure(it, &contestant->result.build, json);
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

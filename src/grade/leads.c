/* The class beside the built-in allocators: leads on copying, and a chart. */
#include "grade/grade_private.h"

#include <string.h>

#include "evaluate/evaluate.h"
#include "report/report.h"

/* ---- The built-ins ---- */

/* The built-in allocators on the course's traces, to set beside the class. */
typedef struct {
    machine_t machine;
    allocator_t *allocators;
    result_t *results; /* with their placements */
    size_t count;
} built_ins_t;

/* With the worked example, which is as public as they are. */
static strings_t names_to_open(void)
{
    char *example = path_join(path_home(), "mm.c");
    strings_t names = allocator_built_ins(FAMILY_ALLOCATORS);

    if (names.count && path_is_file(example))
        strings_add(&names, example);
    return names;
}

static bool open_by_short_name(allocator_t *allocator, const char *name)
{
    if (!allocator_open(allocator, name))
        return false;
    allocator->name = text_copy(path_name(name));
    return true;
}

/* They are our own, so they are neither audited nor confined, and have no budget. */
static bool built_ins_evaluate(built_ins_t *built_ins, const grading_t *grading, bool with_speed)
{
    const settings_t *settings = grading->settings;
    strings_t names = names_to_open();
    steps_t steps = {.measure = with_speed ? measure_speed : NULL,
                     .threads = (size_t)settings->threads};
    machine_t *machine = &built_ins->machine;

    *built_ins = (built_ins_t){settings->machine, allocate(names.count + 1, sizeof(allocator_t)),
                               allocate(names.count + 1, sizeof(result_t)), 0};
    machine->audited = machine->confined = machine->deep = false;
    machine->budget = machine->memory = 0;
    machine->max_globals = UINT64_MAX;
    if (machine->bits == BITS_AUTO)
        machine->bits = machine->prefers_32_bits ? BITS_AUTO : BITS_64;
    if (!with_speed)
        machine->meter = METER_TIME; /* the fast build */
    for (size_t i = 0; i < names.count; i++) {
        result_t *result = &built_ins->results[built_ins->count++];

        *result = result_start(&built_ins->allocators[i], machine, &settings->scoring);
        result_add_traces(result, grading->suite);
        result_keep_placements(result);
        if (!open_by_short_name(&built_ins->allocators[i], names.items[i]))
            return false;
        if (!evaluate_one(result, &steps))
            return false;
    }
    return true;
}

/* Adds their sources to the digest. */
static void built_ins_digest(digest_t *digest)
{
    strings_t names = names_to_open();

    for (size_t i = 0; i < names.count; i++) {
        allocator_t allocator;

        if (allocator_open(&allocator, names.items[i]))
            sources_digest(&allocator.sources, digest);
    }
}

/* ---- Leads ---- */

/* A group is two or more students, or one who equals the starter or a built-in allocator. */

#define STARTER "naive"
#define KNOWN "known" /* a line for each built-in: its placements, a blank and its name */

/* Fills an entry of the cache. `context` is the grading. */
static bool write_known(const char *folder, strings_t *headers, void *context)
{
    char *text = text_copy("");
    built_ins_t built_ins;

    (void)headers;
    if (!built_ins_evaluate(&built_ins, context, false))
        return false;
    for (size_t i = 0; i < built_ins.count; i++)
        text_append(&text, "%s %s\n", placements_of(&built_ins.results[i]).hex,
                    built_ins.allocators[i].name);
    return file_write_text(path_join(folder, KNOWN), text);
}

/* Running them all takes seconds, so the answer is cached. NULL after fail(). */
static char *known_placements(const grading_t *grading)
{
    digest_t key = grading->identity;

    built_ins_digest(&key);

    char *entry =
        cache_entry(digest_finish(key), write_known, (void *)grading, &(fingerprint_t){0});

    if (!entry)
        return NULL;
    return file_read(path_join(entry, KNOWN), BUFSIZ, NULL);
}

/* The built-in with these placements; or an empty string. */
static const char *known_as(const char *known, const char *placements)
{
    const char *line = strstr(known, placements);

    if (!line)
        return "";

    const char *name = line + strlen(placements) + 1;

    if (text_starts(name, STARTER "\n"))
        return "the starter";
    if (text_starts(name, "mm.c\n"))
        return "the lab's own mm.c";
    return text_format("the built-in %.*s", (int)strcspn(name, "\n"), name);
}

/* Empty for a student who has none of their own. */
static const char *placements_at(const class_t *class, size_t index)
{
    const mark_t *mark = &class->marks[index];

    return mark->record && !mark->is_partner ? mark->record->placements.hex : "";
}

/* How many students from `first` up to `end` have these placements. */
static size_t count_alike(const class_t *class, const char *placements, size_t first, size_t end)
{
    size_t count = 0;

    for (size_t i = first; i < end; i++)
        if (text_equal(placements_at(class, i), placements))
            count++;
    return count;
}

static void add_group(table_t *table, const class_t *class, size_t first, size_t number,
                      const char *same_as)
{
    for (size_t i = first; i < class->roster.count; i++) {
        if (!text_equal(placements_at(class, i), placements_at(class, first)))
            continue;
        table_number(table, (double)number, 0, "");
        table_text(table, PLAIN, "%s", class->roster.students[i].folder);
        table_text(table, PLAIN, "%s", class->roster.students[i].name);
        table_text(table, PLAIN, "%s", class->marks[i].file);
        table_text(table, PLAIN, "%s", same_as);
    }
}

bool leads_write(const class_t *class, size_t *groups)
{
    const char *output = class->grading.settings->output;
    size_t count = class->roster.count;
    bool has_any = count > 1 && count_alike(class, "", 0, count) < count;
    const char *known = has_any ? known_placements(&class->grading) : "";
    table_t table = {0};

    if (!known)
        return false;
    table_headings(&table, "group|folder|student|file|same_as");
    table_end_row(&table);
    *groups = 0;
    for (size_t i = 0; i < count; i++) {
        const char *placements = placements_at(class, i);

        if (!*placements || count_alike(class, placements, 0, i) > 0)
            continue;

        const char *same_as = known_as(known, placements);

        if (*same_as || count_alike(class, placements, i, count) > 1)
            add_group(&table, class, i, ++*groups, same_as);
    }

    char *text = table_as_csv(&table, true);

    return results_write(output, SIMILAR, text, strlen(text));
}

/* ---- The chart ---- */

/* Students are dots with no names, so that the chart can be shown to them. */

enum { HEIGHT = 640, LEFT = 80, RIGHT = 1070, BOTTOM = 70, TOP = 600, CHARACTER_WIDTH = 7 };

/* In powers of ten. */
typedef struct {
    double slowest, fastest;
} speed_axis_t;

static bool is_drawn(const score_t *score)
{
    return !score->failures && isfinite(log10(score->speed_ratio)) && isfinite(score->utilization);
}

static void add_point(plot_t *plot, const score_t *score, bool is_built_in, speed_axis_t *axis)
{
    if (!is_drawn(score))
        return;
    fprintf(plot->data, "%g %g %d\n", score->speed_ratio, 100 * score->utilization, is_built_in);
    axis->slowest = fmin(axis->slowest, log10(score->speed_ratio) - 0.2);
    axis->fastest = fmax(axis->fastest, log10(score->speed_ratio) + 0.2);
}

static void label_built_ins(plot_t *plot, const built_ins_t *built_ins, speed_axis_t axis)
{
    label_t *labels = allocate(built_ins->count + 1, sizeof *labels);

    for (size_t i = 0; i < built_ins->count; i++) {
        const result_t *result = &built_ins->results[i];
        double along =
            (log10(result->score.speed_ratio) - axis.slowest) / (axis.fastest - axis.slowest);

        if (is_drawn(&result->score))
            labels[i] =
                (label_t){.x = along * (RIGHT - LEFT),
                          .y = result->score.utilization * (TOP - BOTTOM),
                          .width = (double)(CHARACTER_WIDTH * strlen(result->allocator->name))};
    }
    labels_place(labels, built_ins->count, RIGHT - LEFT, TOP - BOTTOM);
    for (size_t i = 0; i < built_ins->count; i++) {
        if (!labels[i].placed)
            continue;
        fputs("set label ", plot->script);
        plot_text(plot, built_ins->allocators[i].name);
        fprintf(plot->script, " at graph %g, graph %g left front\n",
                labels[i].left / (RIGHT - LEFT), labels[i].middle / (TOP - BOTTOM));
    }
}

static bool draw_class(const class_t *class, const built_ins_t *built_ins, const char *path)
{
    speed_axis_t axis = {-0.5, 0.2};
    plot_t plot;

    plot_start(&plot);
    fputs("1 NaN 0\n", plot.data); /* gnuplot refuses a file with no line */
    for (size_t i = 0; i < class->roster.count; i++)
        if (class->marks[i].record && !class->marks[i].is_partner)
            add_point(&plot, &class->marks[i].record->score, false, &axis);
    for (size_t i = 0; i < built_ins->count; i++)
        add_point(&plot, &built_ins->results[i].score, true, &axis);
    label_built_ins(&plot, built_ins, axis);
    fprintf(
        plot.script,
        "set lmargin at screen %g\nset rmargin at screen %g\nset bmargin at screen %g\n"
        "set tmargin at screen %g\nset logscale x\nset format x '%%gx'\nset key above right "
        "horizontal\n"
        "set xlabel 'throughput over the reference'\nset ylabel 'utilization, %%'\n"
        "plot [%g:%g] [0:100] data using 1:($3 > 0 ? NaN : $2) with points pt 7 lc 1 "
        "title 'valid submissions', data using 1:($3 > 0 ? $2 : NaN) with points pt 12 ps 1.4 lc 2 "
        "title 'built in'\n",
        (double)LEFT / PLOT_WIDTH, (double)RIGHT / PLOT_WIDTH, (double)BOTTOM / HEIGHT,
        (double)TOP / HEIGHT, pow(10, axis.slowest), pow(10, axis.fastest));
    return plot_finish(&plot, path, HEIGHT);
}

bool class_plot(const class_t *class, const char *path)
{
    built_ins_t built_ins;

    if (!built_ins_evaluate(&built_ins, &class->grading, true))
        return false;
    return draw_class(class, &built_ins, path);
}

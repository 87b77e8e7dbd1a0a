/*
 * Draws the class among the built-in allocators. Students are dots with no names, so that the chart
 * can be shown to them.
 */
#include "grade/grade_private.h"

#include <string.h>

#include "evaluate/evaluate.h"
#include "report/report.h"

/* The built-in allocators on the course's traces. */
typedef struct {
    machine_t machine;
    scoring_t scoring;
    result_t *results;
    size_t count;
} yardsticks_t;

static bool measure_yardsticks(yardsticks_t *yardsticks, const grading_t *grading)
{
    const settings_t *settings = grading->settings;
    steps_t steps = {.measure = measure_speed, .threads = (size_t)settings->threads};
    allocator_t *allocators = public_allocators(&settings->machine, &yardsticks->count);
    result_t **each = allocate(yardsticks->count + 1, sizeof(result_t *));

    if (!allocators)
        return false;
    yardsticks->machine = machine_for_our_own(&settings->machine);
    yardsticks->scoring = settings->scoring;
    yardsticks->scoring.checker_points = 0;
    yardsticks->results = allocate(yardsticks->count + 1, sizeof(result_t));
    for (size_t i = 0; i < yardsticks->count; i++) {
        each[i] = &yardsticks->results[i];
        *each[i] = result_start(&allocators[i], &yardsticks->machine, &yardsticks->scoring);
        result_add_jobs(each[i], &grading->jobs);
    }
    return yardsticks->count == 0 || evaluate(each, yardsticks->count, &steps);
}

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

static void label_yardsticks(plot_t *plot, const yardsticks_t *yardsticks, speed_axis_t axis)
{
    label_t *labels = allocate(yardsticks->count + 1, sizeof *labels);

    for (size_t i = 0; i < yardsticks->count; i++) {
        const result_t *result = &yardsticks->results[i];
        double along =
            (log10(result->score.speed_ratio) - axis.slowest) / (axis.fastest - axis.slowest);

        if (is_drawn(&result->score))
            labels[i] =
                (label_t){.x = along * (RIGHT - LEFT),
                          .y = result->score.utilization * (TOP - BOTTOM),
                          .width = (double)(CHARACTER_WIDTH * strlen(result->allocator->name))};
    }
    labels_place(labels, yardsticks->count, RIGHT - LEFT, TOP - BOTTOM);
    for (size_t i = 0; i < yardsticks->count; i++) {
        if (!labels[i].placed)
            continue;
        fputs("set label ", plot->script);
        plot_text(plot, yardsticks->results[i].allocator->name);
        fprintf(plot->script, " at graph %g, graph %g left front\n",
                labels[i].left / (RIGHT - LEFT), labels[i].middle / (TOP - BOTTOM));
    }
}

static bool draw_class(const class_t *class, const yardsticks_t *yardsticks, const char *path)
{
    speed_axis_t axis = {-0.5, 0.2};
    plot_t plot;

    plot_start(&plot);
    fputs("1 NaN 0\n", plot.data); /* gnuplot refuses a file with no line */
    for (size_t i = 0; i < class->roster.count; i++)
        if (class->marks[i].record && !class->marks[i].is_partner)
            add_point(&plot, &class->marks[i].record->score, false, &axis);
    for (size_t i = 0; i < yardsticks->count; i++)
        add_point(&plot, &yardsticks->results[i].score, true, &axis);
    label_yardsticks(&plot, yardsticks, axis);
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
    yardsticks_t yardsticks;

    if (!measure_yardsticks(&yardsticks, &class->grading))
        return false;
    return draw_class(class, &yardsticks, path);
}

/* Students are dots with no names, so that the chart can be shown to them. */
#include "gradebook/class_plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "compare/labels.h"
#include "gradebook/built_ins.h"
#include "report/plot.h"

enum { HEIGHT = 640, LEFT = 80, RIGHT = 1070, BOTTOM = 70, TOP = 600, CHARACTER_WIDTH = 7 };

/* In powers of ten. */
typedef struct {
    double slowest, fastest;
} speed_axis_t;

static bool is_drawn(const result_t *result)
{
    return result && !result->failures && isfinite(log10(result->speed_ratio)) &&
           isfinite(result->utilization);
}

static void add_point(plot_t *plot, const result_t *result, bool is_built_in, speed_axis_t *axis)
{
    if (!is_drawn(result))
        return;
    fprintf(plot->data, "%g %g %d\n", result->speed_ratio, 100 * result->utilization, is_built_in);
    axis->slowest = fmin(axis->slowest, log10(result->speed_ratio) - 0.2);
    axis->fastest = fmax(axis->fastest, log10(result->speed_ratio) + 0.2);
}

static void label_built_ins(plot_t *plot, const built_ins_t *built_ins, speed_axis_t axis)
{
    label_t *labels = allocate(built_ins->count + 1, sizeof *labels);

    for (size_t i = 0; i < built_ins->count; i++) {
        const result_t *result = &built_ins->results[i];
        double along = (log10(result->speed_ratio) - axis.slowest) / (axis.fastest - axis.slowest);

        if (is_drawn(result))
            labels[i] =
                (label_t){.x = along * (RIGHT - LEFT),
                          .y = result->utilization * (TOP - BOTTOM),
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
            add_point(&plot, &class->marks[i].record->figures, false, &axis);
    for (size_t i = 0; i < built_ins->count; i++)
        add_point(&plot, &built_ins->results[i], true, &axis);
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
    bool done = built_ins_evaluate(&built_ins, &class->grading, true);

    if (done)
        done = draw_class(class, &built_ins, path);
    return done;
}

/* Charts, by gnuplot. */
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "trace/trace.h"

/* ---- Drawing ---- */

/* Runs gnuplot on a script and its data, or leaves both for the user if there is no gnuplot. */

enum { MAX_PICTURE_BYTES = 256 << 20 };

bool plot_path_is_valid(const char *path)
{
    char *folder = path_folder(path);

    if (!path_has_extension(path, ".svg .png"))
        return fail("--plot: %s does not end in .svg or .png", path);
    if (!path_is_folder(folder))
        return fail("--plot: there is no folder %s", folder);
    return true;
}

void plot_start(plot_t *plot)
{
    plot->script = text_stream(&plot->script_text);
    plot->data = text_stream(&plot->data_text);
}

/* Between single quotes gnuplot expands nothing, not even backquotes. A quote is doubled. */
static void write_string(FILE *stream, const char *text)
{
    char *safe = text_defuse(text_copy(text));

    fputc('\'', stream);
    for (const char *at = safe; *at; at++) {
        if (*at == '\'')
            fputc('\'', stream);
        fputc(*at == '\n' ? ' ' : *at, stream);
    }
    fputc('\'', stream);
}

void plot_text(plot_t *plot, const char *text)
{
    write_string(plot->script, text);
}

/* To gnuplot, a file name that starts with '|' or '<' is a command. None of ours does. */
static void write_path(FILE *stream, const char *before, const char *path)
{
    char *explicit = text_format("%s%s", path[0] == '/' ? "" : "./", path);

    fputs(before, stream);
    write_string(stream, explicit);
    fputc('\n', stream);
}

/* Writes PATH.gp and PATH.dat, from which gnuplot draws PATH. */
static bool write_inputs(const plot_t *plot, const char *path, int height)
{
    char *script = text_format("%s.gp", path), *data = text_format("%s.dat", path);
    char *style_path = path_join(path_home(), "src/report/plot.gp");
    char *style = file_read(style_path, MAX_PICTURE_BYTES, NULL);
    const char *terminal = "svg font 'sans-serif,12'";
    output_t output;

    if (!style || !file_write_text(data, plot->data_text))
        return false;
    if (!output_open(&output, script))
        return false;
    if (path_has_extension(path, ".png"))
        terminal = "pngcairo font 'sans,9'";
    fprintf(output.stream, "set terminal %s size %d,%d noenhanced background '#ffffff'\n", terminal,
            PLOT_WIDTH, height);
    write_path(output.stream, "set output ", path);
    write_path(output.stream, "data = ", data);
    fprintf(output.stream, "\n%s\n%s", style, plot->script_text);
    return output_close(&output);
}

/* Draws in `scratch` first, so that a failure leaves any old picture as it was. */
static bool draw(const plot_t *plot, const char *path, int height, const char *scratch)
{
    char *draft = path_join(scratch, path_has_extension(path, ".png") ? "a.png" : "a.svg");
    char *script = text_format("%s.gp", draft);
    outcome_t outcome;
    size_t size;

    if (!write_inputs(plot, draft, height))
        return false;
    if (!process_run(&(launch_t){.argv = (char *[]){"gnuplot", "-d", script, NULL}}, &outcome)) {
        if (!write_inputs(plot, path, height))
            return false;
        warning("gnuplot is not installed (Debian's package is gnuplot-nox), so the script and "
                "data were written instead. To draw the chart, run gnuplot on %s.gp",
                path);
        return true;
    }

    char *complaint = outcome.output;

    if (!outcome.succeeded)
        return fail("gnuplot could not draw %s:\n%.600s", path, complaint);

    char *picture = file_read(draft, MAX_PICTURE_BYTES, &size);

    if (!picture)
        return false;
    return file_write(path, picture, size);
}

bool plot_finish(plot_t *plot, const char *path, int height)
{
    char *scratch = cleanup_new_folder(NULL);

    fclose(plot->script);
    fclose(plot->data);

    bool drawn = false;

    if (scratch) {
        drawn = draw(plot, path, height, scratch);
        cleanup_remove_path(scratch);
    }
    return drawn;
}

/* ---- Placing labels ---- */

/* Tries places around each point, nearest first, until its label is clear. */

enum { POINT_RADIUS = 7, NEAREST = 10, STEP = 8, FARTHEST = 500, DIRECTIONS = 18, SAMPLES = 40 };

typedef struct {
    const label_t *labels;
    size_t count;
    double width, height;
} chart_area_t;

static bool covers(const label_t *label, double left, double right, double middle, double reach)
{
    return left < label->left + label->width && right > label->left &&
           fabs(middle - label->middle) < LABEL_HEIGHT / 2.0 + reach;
}

/* Whether the line from one label to its point runs through another. */
static bool crosses(const label_t *line, const label_t *label)
{
    double end = line->left < line->x ? line->left + line->width : line->left;

    for (int i = 0; i <= SAMPLES; i++) {
        double x = line->x + (end - line->x) * i / SAMPLES;

        if (covers(label, x, x, line->y + (line->middle - line->y) * i / SAMPLES, 0))
            return true;
    }
    return false;
}

static bool is_clear(const label_t *label, const chart_area_t *area, bool may_cross)
{
    if (label->left < 0 || label->left + label->width > area->width ||
        label->middle < LABEL_HEIGHT / 2.0 || label->middle > area->height - LABEL_HEIGHT / 2.0)
        return false;
    for (const label_t *other = area->labels; other < area->labels + area->count; other++) {
        if (covers(label, other->x - POINT_RADIUS, other->x + POINT_RADIUS, other->y, POINT_RADIUS))
            return false;
        if (other->placed && covers(label, other->left - STEP, other->left + other->width + STEP,
                                    other->middle, LABEL_HEIGHT / 2.0))
            return false;
        if (other->placed && !may_cross && (crosses(label, other) || crosses(other, label)))
            return false;
    }
    return true;
}

/* Spirals outward. The label's near end touches the circle, so it lies outside it. */
static void place(label_t *label, const chart_area_t *area, bool may_cross)
{
    for (int try = 0; !label->placed && try / DIRECTIONS * STEP < FARTHEST; try++) {
        int distance = NEAREST + try / DIRECTIONS * STEP, direction = try % DIRECTIONS;
        int tilt = (direction + 2) / 4; /* right and left by turns, ever steeper, down then up */

        if (direction % 4 < 2)
            tilt = -tilt;

        double angle = tilt * M_PI / 9;

        if (direction % 2 == 0)
            label->left = label->x + distance * cos(angle);
        else
            label->left = label->x - distance * cos(angle) - label->width;
        label->middle = label->y + distance * sin(angle);
        label->detached = distance > NEAREST;
        label->placed = is_clear(label, area, may_cross);
    }
}

void labels_place(label_t *labels, size_t count, double width, double height)
{
    chart_area_t area = {labels, count, width, height};

    for (size_t i = 0; i < count; i++)
        if (labels[i].width > 0)
            place(&labels[i], &area, false);

    /* Those that found no place may now have their lines cross other labels. */
    for (size_t i = 0; i < count; i++)
        if (labels[i].width > 0)
            place(&labels[i], &area, true);
}

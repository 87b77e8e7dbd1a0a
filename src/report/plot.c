/* Runs gnuplot on a script and its data, or leaves both for the user if there is no gnuplot. */
#include "report/plot.h"

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/memory.h"
#include "process/process.h"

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

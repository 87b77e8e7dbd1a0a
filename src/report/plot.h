/* Charts, drawn by gnuplot from a script and a data file that we write. */
#ifndef REPORT_PLOT_H
#define REPORT_PLOT_H

#include <stdio.h>

#include "base/text.h"

enum { PLOT_WIDTH = 1100, PLOT_COLOURS = 12 }; /* pixels; line types 1 to 12 have a colour each */

typedef struct {
    FILE *script; /* in it, the variable `data` names the data file */
    FILE *data;   /* numbers only */
    char *script_text, *data_text;
} plot_t;

bool plot_path_is_valid(const char *path); /* it must end in .svg or .png */

void plot_start(plot_t *plot);

/* Writes text as a gnuplot string, in which nothing is special. */
void plot_text(plot_t *plot, const char *text);

/*
 * Draws `path`, with the script run after src/report/plot.gp. Without gnuplot it writes the script
 * and data beside `path` instead, and says on stderr how to draw them.
 */
bool plot_finish(plot_t *plot, const char *path, int height);

#endif

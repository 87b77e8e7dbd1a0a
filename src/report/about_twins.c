/* Tells a student when twins have changed their result, and why. */
#include "report/report_private.h"

#define WHAT_A_TWIN_IS                                                                             \
    "To grade an allocator, the driver also runs it on twins of each public trace. A twin has\n"   \
    "the same kinds of blocks, but similar ones swap sizes and lifetimes, and some may be left\n"  \
    "out or doubled. An allocator that decides as it goes does about as well on a twin. One\n"     \
    "that follows a table of answers, or relies on the exact order of the calls, does not.\n"

static void print_twins_figures(const result_t *result, FILE *stream)
{
    table_t table = {0};

    table_headings(&table, "  trace|>public util|>twin's util");
    table_headings(&table, ">public speed ratio|>twin's speed ratio");
    table_end_row(&table);
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->twins_say != TWINS_COUNT)
            continue;
        table_text(&table, PLAIN, "  %s", it->job.name);
        table_number(&table, 100 * it->public_utilization, 1, "%");
        table_number(&table, 100 * it->utilization, 1, "%");
        add_ratio(&table, it->reference_seconds / it->public_seconds);
        add_ratio(&table, job_speed_ratio(it));
        table_end_row(&table);
    }
    fputs("This one does much better on the public traces than on any of their twins. So for each\n"
          "trace below, the figures of its worst twin count, where they are lower:\n\n",
          stream);
    table_print(&table, stream);
}

void report_twins(const result_t *result, FILE *stream)
{
    const figures_t *failed = row_where_twins(&result->score.card, TWINS_FAIL);
    const figures_t *counted = row_where_twins(&result->score.card, TWINS_COUNT);

    if (!failed && !counted)
        return;
    fputs(WHAT_A_TWIN_IS "\n", stream);
    if (counted)
        print_twins_figures(result, stream);
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (it->twins_say == TWINS_FAIL)
            print_line(stream, "This one passes %s, but fails on every twin of it.", it->job.name);
    fputc('\n', stream);
}

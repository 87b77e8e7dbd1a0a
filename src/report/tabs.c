/* A row for each trace, and then the sums over those that count, and the mean utilization. */
#include "report/tabs.h"

#include <math.h>

#include "measure/score.h"

typedef struct {
    int timed, weighed; /* traces */
    double ops, milliseconds;
} totals_t;

static void print_row(const result_t *result, const job_result_t *trace, totals_t *totals,
                      FILE *stream)
{
    bool timed = counts_for(result, trace, MEASURE_SPEED);
    bool weighed = counts_for(result, trace, MEASURE_UTILIZATION);
    double ops = (double)trace->job.length, milliseconds = fmax(0, 1000 * trace->seconds);

    if (trace->verdict != VERDICT_VALID) {
        print_line(stream, "no\t\t\t\t\t\t\t%s", trace->job.name);
        return;
    }
    print_line(stream, "1\t%d\t%d\t%.1f\t%.0f\t%.3f\t%.0f\t%s", timed, weighed,
               100 * trace->utilization, ops, milliseconds,
               milliseconds > 0 ? ops / milliseconds : 0, trace->job.name);
    totals->weighed += weighed;
    if (timed) {
        totals->timed++;
        totals->ops += ops;
        totals->milliseconds += milliseconds;
    }
}

void report_tabs(const result_t *result, FILE *stream)
{
    totals_t totals = {0};

    fputs("valid\tthru?\tutil?\tutil\tops\tmsecs\tKops/s\ttrace\n", stream);
    for (size_t i = 0; i < result->count; i++)
        print_row(result, &result->jobs[i], &totals, stream);
    if (result->failures)
        return;
    fprintf(stream, "Sum\t%d\t%d\t%.1f\t%.0f\t%.2f\n", totals.timed, totals.weighed,
            100 * result->utilization * totals.weighed, totals.ops, totals.milliseconds);
    fprintf(stream, "Avg\t\t\t%.1f\t\t\t\n", 100 * result->utilization);
}

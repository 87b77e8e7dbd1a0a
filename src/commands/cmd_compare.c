/* The commands that hold a contest. */
#include "commands/commands.h"

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "settings/settings.h"
#include "tools/tools.h"
#include "trace/trace.h"

/* ---- compare ---- */

/* mdriver compare: ranks several allocators, or policies. */

static bool options_agree(const report_options_t *options, bool check_only)
{
    if (options->json && options->csv)
        return fail("choose one of --json and --csv");
    if (options->plot && check_only)
        return fail("--plot draws speed, which --check does not measure");
    if (options->plot)
        return plot_path_is_valid(options->plot);
    return true;
}

static bool plot_contest(const contest_t *contest, const char *path)
{
    const result_t **results = allocate(contest->count, sizeof(result_t *));
    strings_t labels = {0};

    if (contest->contestants[0]->settings.machine.lab != LAB_THREADS)
        return ranking_plot(contest, path);
    for (size_t i = 0; i < contest->count; i++) {
        results[i] = &contest->contestants[i]->result;
        strings_add(&labels, contest->contestants[i]->label);
    }
    return threads_plot(results, &labels, path);
}

static int report_contest(const contest_t *contest, const report_options_t *options)
{
    bool per_trace = options->verbose || options->table;

    if (options->json)
        ranking_json(contest, stdout);
    else if (options->csv)
        ranking_csv(contest, per_trace, stdout);
    else
        ranking_text(contest, per_trace, stdout);
    if (options->plot && !plot_contest(contest, options->plot))
        return EXIT_TROUBLE;
    return contest_has_failures(contest) ? EXIT_INVALID : EXIT_VALID;
}

static int compare(contest_t *contest, suite_t *suite, const strings_t *operands)
{
    const settings_t *settings = &contest->contestants[0]->settings; /* for what takes no list */
    steps_t steps = {.breakdown = settings->machine.lab == LAB_MALLOC,
                     .measure = settings->scoring.check ? NULL : measure_speed,
                     .diagnose = true,
                     .threads = (size_t)settings->threads,
                     .progress = true};

    if (!options_agree(&settings->report, settings->scoring.check))
        return EXIT_TROUBLE;
    if (!load_suite(suite, settings, operands))
        return EXIT_TROUBLE;
    if (!contest_add_traces(contest, suite) || !contest_evaluate(contest, &steps))
        return EXIT_TROUBLE;
    contest_rank(contest);
    return report_contest(contest, &settings->report);
}

int command_compare(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_ALLOCATORS))
        status = compare(&contest, &suite, &request->arguments);
    return status;
}

/* ---- gc ---- */

/* mdriver gc: judges and compares garbage collectors. */

static bool compare_collectors(contest_t *contest, workloads_t *workloads,
                               const strings_t *operands)
{
    const settings_t *settings = &contest->contestants[0]->settings; /* for what takes no list */
    const char *plot = settings->report.plot;
    steps_t steps = {.measure = measure_pauses,
                     .diagnose = true,
                     .threads = (size_t)settings->threads,
                     .progress = true};

    if (operands->count)
        return fail("'%s' is not an option; see --gc and --workload", operands->items[0]);
    if (plot && !plot_path_is_valid(plot))
        return false;
    if (!workloads_make(workloads, &settings->gc.workloads, settings->seed))
        return false;
    for (size_t i = 0; i < contest->count; i++) {
        jobs_t jobs = jobs_of_workloads(workloads, contest->contestants[i]->settings.gc.heap);

        result_add_jobs(&contest->contestants[i]->result, &jobs);
    }
    if (!contest_evaluate(contest, &steps))
        return false;
    if (settings->report.json)
        collectors_json(contest, stdout);
    else
        collectors_text(contest, stdout);
    if (plot)
        return collectors_plot(contest, plot);
    return true;
}

int command_gc(const request_t *request)
{
    contest_t contest;
    workloads_t workloads = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_COLLECTORS) &&
        compare_collectors(&contest, &workloads, &request->arguments))
        status = contest_has_failures(&contest) ? EXIT_INVALID : EXIT_VALID;
    return status;
}

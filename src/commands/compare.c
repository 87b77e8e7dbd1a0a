/* mdriver compare: ranks several allocators, or policies. */
#include "commands/inputs.h"
#include "compare/combinations.h"
#include "compare/ranking.h"
#include "compare/ranking_plot.h"
#include "measure/speed.h"
#include "report/plot.h"

static bool options_agree(const settings_t *settings)
{
    if (settings->report.json && settings->report.csv)
        return fail("choose one of --json and --csv");
    if (settings->report.plot && settings->scoring.check)
        return fail("--plot draws speed, which --check does not measure");
    return !settings->report.plot || plot_path_is_valid(settings->report.plot);
}

static int report(const contest_t *contest, const settings_t *settings)
{
    bool per_trace = settings->report.verbose || settings->report.table;

    if (settings->report.json)
        ranking_json(contest, stdout);
    else if (settings->report.csv)
        ranking_csv(contest, per_trace, stdout);
    else
        ranking_text(contest, per_trace, stdout);
    if (settings->report.plot && !ranking_plot(contest, settings->report.plot))
        return EXIT_TROUBLE;
    return contest_has_failures(contest) ? EXIT_INVALID : EXIT_VALID;
}

static int compare(contest_t *contest, suite_t *suite, const strings_t *operands)
{
    const settings_t *settings = &contest->contestants[0]->settings; /* for what takes no list */
    steps_t steps = {.breakdown = true,
                     .measure = settings->scoring.check ? NULL : measure_speed,
                     .diagnose = true,
                     .threads = (size_t)settings->threads,
                     .progress = true};

    if (!options_agree(settings) || !load_suite(suite, settings, operands))
        return EXIT_TROUBLE;
    if (!contest_add_traces(contest, suite) || !contest_evaluate(contest, &steps))
        return EXIT_TROUBLE;
    contest_rank(contest);
    return report(contest, settings);
}

int command_compare(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_ALLOCATORS))
        status = compare(&contest, &suite, &request->arguments);
    contest_free(&contest);
    suite_free(&suite);
    return status;
}

/* mdriver compare: ranks several allocators, or policies. */
#include "commands/commands.h"
#include "compare/combinations.h"
#include "compare/ranking.h"
#include "compare/ranking_plot.h"
#include "measure/speed.h"
#include "report/plot.h"
#include "request/inputs.h"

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

static int report_contest(const contest_t *contest, const report_options_t *options)
{
    bool per_trace = options->verbose || options->table;

    if (options->json)
        ranking_json(contest, stdout);
    else if (options->csv)
        ranking_csv(contest, per_trace, stdout);
    else
        ranking_text(contest, per_trace, stdout);
    if (options->plot && !ranking_plot(contest, options->plot))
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

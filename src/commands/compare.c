/* mdriver compare: ranks several allocators, or policies. */
#include "commands/commands.h"
#include "commands/inputs.h"
#include "report/plot.h"
#include "report/ranking.h"

static bool options_agree(const settings_t *settings)
{
    if (settings->json && settings->csv)
        return fail("choose one of --json and --csv");
    if (settings->plot && settings->check)
        return fail("--plot draws speed, which --check does not measure");
    return !settings->plot || plot_path_is_valid(settings->plot);
}

static int report(const contest_t *contest, const settings_t *settings)
{
    bool per_trace = settings->verbose || settings->table;

    if (settings->json)
        ranking_json(contest, stdout);
    else if (settings->csv)
        ranking_csv(contest, per_trace, stdout);
    else
        ranking_text(contest, per_trace, stdout);
    if (settings->plot && !ranking_plot(contest, settings->plot))
        return EXIT_TROUBLE;
    return contest->contestants[contest->count - 1]->result.failures ? EXIT_INVALID : EXIT_VALID;
}

int command_compare(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_ALLOCATORS)) {
        const settings_t *shared = &contest.contestants[0]->settings; /* what takes no list */

        if (options_agree(shared) && load_suite(&suite, shared, &request->arguments) &&
            contest_judge(&contest, &suite))
            status = report(&contest, shared);
    }
    contest_free(&contest);
    suite_free(&suite);
    return status;
}

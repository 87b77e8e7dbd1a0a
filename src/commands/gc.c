/* mdriver gc: judges and compares garbage collectors. */
#include "base/progress.h"
#include "commands/commands.h"
#include "judge/collectors.h"
#include "judge/judge.h"
#include "report/collectors.h"
#include "report/plot.h"
#include "trace/workloads.h"

static bool judge_all(contest_t *contest, const suite_t *suite)
{
    bool ran = true;

    progress_begin("checking", contest->count * suite->count);
    for (size_t i = 0; ran && i < contest->count; i++) {
        contestant_t *it = contest->contestants[i];

        result_start(&it->result, &it->allocator, &it->settings, suite);
        ran = judge_check(&it->result, (size_t)it->settings.jobs);
    }
    progress_begin("timing", contest->count * suite->count);
    for (size_t i = 0; ran && i < contest->count; i++) {
        result_t *result = &contest->contestants[i]->result;

        ran = judge_pauses(result) && judge_diagnose(result, (size_t)result->settings->jobs);
    }
    progress_end();
    return ran;
}

static int report(const contest_t *contest, const settings_t *settings)
{
    bool failed = false;

    (settings->json ? collectors_json : collectors_text)(contest, stdout);
    if (settings->plot && !collectors_plot(contest, settings->plot))
        return EXIT_TROUBLE;
    for (size_t i = 0; i < contest->count; i++)
        failed |= first_failure(&contest->contestants[i]->result) != NULL;
    return failed ? EXIT_INVALID : EXIT_VALID;
}

int command_gc(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_COLLECTORS)) {
        const settings_t *shared = &contest.contestants[0]->settings;

        if ((!request->arguments.count ||
             fail("'%s' is not an option; see --gc and --workload", request->arguments.items[0])) &&
            (!shared->plot || plot_path_is_valid(shared->plot)) &&
            workloads_make(&suite, &shared->workloads, shared->seed) && judge_all(&contest, &suite))
            status = report(&contest, shared);
    }
    contest_free(&contest);
    suite_free(&suite);
    return status;
}

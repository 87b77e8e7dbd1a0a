/* mdriver: scores one allocator. */
#include <errno.h>
#include <inttypes.h>

#include "base/files.h"
#include "base/progress.h"
#include "commands/debug.h"
#include "commands/inputs.h"
#include "judge/judge.h"
#include "judge/score.h"
#include "report/report.h"

static bool write_placements(const result_t *result, const char *path)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    for (size_t i = 0; i < result->count; i++) {
        const trace_result_t *trace = &result->traces[i];

        for (size_t op = 0; op < trace->placement_count; op++)
            if (trace->placements[op] == NO_PLACEMENT)
                fputs("-\n", output.stream);
            else
                fprintf(output.stream, "%" PRId64 "\n", (int64_t)trace->placements[op]);
    }
    return output_close(&output);
}

static bool time_valid_traces(result_t *result)
{
    progress_begin("timing", result->count);

    bool timed = judge_speed(result);

    progress_end();
    return timed;
}

static int score_and_report(result_t *result)
{
    const settings_t *settings = result->settings;

    if (debugger_is_attached() && !settings->conformance)
        return judge_diagnose(result, 1) ? become_debugged_worker(result) : EXIT_TROUBLE;
    if ((settings->verbose && !settings->conformance && !judge_survey(result)) ||
        (!settings->check && !time_valid_traces(result)) ||
        !judge_diagnose(result, (size_t)settings->jobs) ||
        (settings->placements && !write_placements(result, settings->placements)))
        return EXIT_TROUBLE;
    score(result);
    if (settings->json) {
        json_t json = {.stream = stdout};

        json_open(&json, NULL, '{');
        report_json(result, &json);
        json_close(&json, '}');
    } else {
        report_text(result, program_invocation_name, stdout);
    }
    return result->failures ? EXIT_INVALID : EXIT_VALID;
}

int command_score(const request_t *request)
{
    return with_checked_allocator(request, false, score_and_report);
}

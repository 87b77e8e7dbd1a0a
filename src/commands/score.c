/* mdriver: scores one allocator. */
#include <errno.h>
#include <inttypes.h>

#include "base/files.h"
#include "base/progress.h"
#include "commands/debug.h"
#include "commands/inputs.h"
#include "judge/explain.h"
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

static int explain_and_report(result_t *result)
{
    const settings_t *settings = result->settings;
    const trace_result_t *trace = &result->traces[0];
    uint64_t only_op = 0;

    if (settings->json || settings->conformance || result->allocator->foreign) {
        fail("--explain takes a lab allocator and a trace, and has no --json");
        return EXIT_TROUBLE;
    }
    if (!text_to_number(settings->explain, &only_op))
        only_op = 0;
    if (!judge_diagnose(result, 1) || ((trace->verdict == VERDICT_VALID || trace->failure.passes) &&
                                       !judge_explain(result, (size_t)only_op, stdout)))
        return EXIT_TROUBLE;
    report_failures(result, NULL, stdout);
    return trace_failed(trace) ? EXIT_INVALID : EXIT_VALID;
}

int command_score(const request_t *request)
{
    if (request->settings.explain)
        return with_checked_allocator(request, true, explain_and_report);
    return with_checked_allocator(request, false, score_and_report);
}

/* mdriver: scores one allocator. */
#include <inttypes.h>

#include "base/files.h"
#include "base/progress.h"
#include "commands/commands.h"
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

static bool measure(result_t *result)
{
    const settings_t *settings = result->settings;
    reference_t reference = {0}, libc = {0};

    progress_begin("checking", result->count);

    bool measured =
        judge_check(result, (size_t)settings->jobs) && (!settings->verbose || judge_survey(result));

    if (measured && !settings->check) {
        progress_begin("timing", result->count);
        measured = reference_open(&reference, settings->reference, settings) &&
                   (!settings->libc || reference_open(&libc, "libc", settings)) &&
                   judge_time(result, &reference, settings->libc ? &libc : NULL);
    }
    progress_end();
    reference_free(&reference);
    reference_free(&libc);
    return measured;
}

static int judge_and_report(result_t *result)
{
    const settings_t *settings = result->settings;

    if (!measure(result) ||
        (settings->placements && !write_placements(result, settings->placements)))
        return EXIT_TROUBLE;
    score(result);
    if (settings->json) {
        json_t json = {.stream = stdout};

        json_open(&json, NULL, '{');
        report_json(result, &json);
        json_close(&json, '}');
    } else {
        report_text(result, stdout);
    }
    return result->failures ? EXIT_INVALID : EXIT_VALID;
}

int command_score(const request_t *request)
{
    const settings_t *settings = &request->settings;
    allocator_t allocator = {0};
    suite_t suite;
    int status = EXIT_TROUBLE;

    if (load_suite(&suite, settings, &request->arguments) &&
        allocator_open(&allocator, settings->mm)) {
        result_t result;

        result_start(&result, &allocator, settings, &suite);
        status = judge_and_report(&result);
        result_free(&result);
    }
    allocator_free(&allocator);
    suite_free(&suite);
    return status;
}

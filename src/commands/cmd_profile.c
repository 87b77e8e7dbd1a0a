/* mdriver profile: why a valid allocator loses points. */
#include "commands/commands.h"

#include <errno.h>
#include <math.h>

#include "base/base.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "report/report.h"
#include "settings/settings.h"
#include "tools/tools.h"

/* `profile` is NULL if the allocator failed, and then the report is the usual one. */
static void report_profile(const profile_t *profile, const result_t *result,
                           const settings_t *settings)
{
    json_t json = {.stream = stdout};

    if (settings->report.json) {
        json_open(&json, NULL, '{');
        report_json(result, settings, &json);
        if (profile)
            profile_json(profile, result, &json);
        json_close(&json, '}');
    } else if (profile) {
        profile_text(profile, result, settings->report.verbose, stdout);
    } else {
        report_findings(result, settings, program_invocation_name, stdout);
        report_conclusion(&result->score, settings, stdout);
    }
}

static int profile_trial(result_t *result, const settings_t *settings)
{
    settings_t metered = *settings;
    profile_t profile;

    if (result->score.failures) {
        report_profile(NULL, result, settings);
        return EXIT_INVALID;
    }
    if (result->build.array && isnan(result->score.utilization)) { /* no scored trace fits */
        report_profile(NULL, result, settings);
        return EXIT_VALID;
    }
    if (result->build.foreign) {
        fail("%s has no source or simulated heap to profile", result->allocator->name);
        return EXIT_TROUBLE;
    }
    if (!settings->course.file) /* a course's points are by its own meter */
        metered.machine.meter = METER_WORK;
    result->machine = &metered.machine;

    bool made = profile_make(&profile, result, (size_t)settings->threads);

    if (made)
        report_profile(&profile, result, &metered);
    result->machine = &settings->machine;
    return made ? EXIT_VALID : EXIT_TROUBLE;
}

int command_profile(const request_t *request)
{
    steps_t steps = {.layout = true, .diagnose = true};
    trial_t trial;
    int status = EXIT_TROUBLE;

    if (trial_run(&trial, request, false, steps))
        status = profile_trial(&trial.result, &request->settings);
    return status;
}

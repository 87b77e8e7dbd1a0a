/* mdriver steps and mdriver checker: help with writing an allocator, and its checker. */
#include "commands/commands.h"

#include <math.h>

#include "report/report.h"
#include "tools/tools.h"

static bool open_trial(trial_t *trial, const request_t *request)
{
    const settings_t *settings = &request->settings;

    *trial = (trial_t){0};
    trial->result = result_start(&trial->allocator, &settings->machine, &settings->scoring);
    if (request->arguments.count)
        return fail("this command makes its own traces; name an allocator with --mm");
    if (!allocator_open(&trial->allocator, settings->mm) ||
        !allocator_tune(&trial->allocator, settings))
        return false;
    if (trial->allocator.foreign)
        return fail("%s has no simulated heap", trial->allocator.name);
    return checker_add_traces(&trial->result);
}

/* Gives the failure as a run would, with a trace to try it on. */
static void print_failures(const result_t *result)
{
    const job_result_t *failed = first_failure(result);

    report_failures(result, stdout);
    if (failed->failure.op != BEFORE_JOB)
        puts("\nMend that first. `./mdriver -c traces` looks for it in traces that you can give to "
             "`debug`.");
}

/* A step that fails is judged again as any trace is, so that it has its cause. */
static bool judge_broken_step(result_t *result, const ladder_t *ladder)
{
    const step_outcome_t *last = &ladder->steps[ladder->count - 1];

    *result = result_start(result->allocator, result->machine, result->scoring);
    result_add_job(result, job_of_trace(&last->trace, result->machine->heap));
    return evaluate_one(result, &(steps_t){.diagnose = true});
}

int command_steps(const request_t *request)
{
    json_t json = {.stream = stdout};
    trial_t trial;
    ladder_t ladder;

    /* The two traces choose the word size, as they would for a run. */
    if (!open_trial(&trial, request) || !evaluate_one(&trial.result, &(steps_t){0}) ||
        !steps_climb(&ladder, &trial.result, STEP_COUNT))
        return EXIT_TROUBLE;

    bool is_broken = ladder.steps[ladder.count - 1].is_broken;

    if (is_broken && !judge_broken_step(&trial.result, &ladder))
        return EXIT_TROUBLE;
    if (!is_broken && !diagnose(&trial.result, 0))
        return EXIT_TROUBLE;

    const job_result_t *failed = first_failure(&trial.result);

    if (request->settings.report.json) {
        json_open(&json, NULL, '{');
        json_bool(&json, "valid", !failed);
        steps_json(&ladder, &json);
        if (failed)
            report_json_failure(failed, &trial.result.build, &json);
        json_close(&json, '}');
    } else {
        if (!failed || failed->failure.op != BEFORE_JOB)
            steps_text(&ladder, &trial.result, stdout);
        if (failed)
            print_failures(&trial.result);
    }
    return failed ? EXIT_INVALID : EXIT_VALID;
}

int command_checker(const request_t *request)
{
    json_t json = {.stream = stdout};
    checker_test_t test = {.share = NAN};
    request_t shallow = *request; /* the allocator is judged first, and its checker after */
    trial_t trial;

    shallow.settings.machine.deep = false;
    if (!open_trial(&trial, &shallow) || !evaluate_one(&trial.result, &(steps_t){.diagnose = true}))
        return EXIT_TROUBLE;

    const job_result_t *failed = first_failure(&trial.result);

    if (!failed && !checker_test(&test, &trial.result))
        return EXIT_TROUBLE;
    if (request->settings.report.json) {
        json_open(&json, NULL, '{');
        json_bool(&json, "valid", !failed);
        report_json_checker(&test, &json);
        if (failed)
            report_json_failure(failed, &trial.result.build, &json);
        json_close(&json, '}');
    } else if (failed) {
        print_failures(&trial.result);
    } else {
        report_checker(&test, &trial.result, stdout);
    }
    return failed ? EXIT_INVALID : EXIT_VALID;
}

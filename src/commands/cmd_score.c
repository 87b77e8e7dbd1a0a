/* The plain command. */
#include "commands/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "grade/grade.h"
#include "judge/judge.h"
#include "report/report.h"
#include "settings/settings.h"
#include "tools/tools.h"

/* ---- Scoring ---- */

/* mdriver: scores one allocator. */

static bool write_placements(const result_t *result, const char *path)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *trace = &result->jobs[i];

        for (size_t op = 0; op < trace->placement_count; op++)
            if (trace->placements[op] == NO_PLACEMENT)
                fputs("-\n", output.stream);
            else
                fprintf(output.stream, "%" PRId64 "\n", (int64_t)trace->placements[op]);
    }
    return output_close(&output);
}

static int report_score(const result_t *result, const settings_t *settings)
{
    json_t json = {.stream = stdout};

    if (settings->report.placements && !write_placements(result, settings->report.placements))
        return EXIT_TROUBLE;
    if (settings->report.json) {
        json_open(&json, NULL, '{');
        report_json(result, settings, &json);
        json_close(&json, '}');
    } else {
        bool is_for_script = settings->report.summary || settings->report.autolab;
        bool is_coached = !is_for_script && settings->machine.lab == LAB_MALLOC;
        const char *progress = is_coached ? compare_with_last_run(result, settings) : NULL;
        const char *pointer =
            is_coached && !isnan(result->score.index) ? steps_pointer(result) : NULL;

        report_findings(result, settings, program_invocation_name, stdout);
        if (progress)
            fputs(progress, stdout);
        if (pointer)
            fputs(pointer, stdout);
        report_conclusion(&result->score, settings, stdout);
    }
    if (settings->report.plot &&
        !threads_plot(&result, &(strings_t){(char *[]){result->allocator->name}, 1},
                      settings->report.plot))
        return EXIT_TROUBLE;
    return result->score.failures ? EXIT_INVALID : EXIT_VALID;
}

static int explain_trace(const result_t *result, const settings_t *settings)
{
    const job_result_t *trace = &result->jobs[0];
    explanation_t explanation = {0};
    uint64_t only_op;
    bool explained = true;

    if (settings->report.json || settings->conformance || result->allocator->foreign) {
        fail("--explain takes a lab allocator and a trace, and has no --json");
        return EXIT_TROUBLE;
    }
    if (!text_to_number(settings->explain, &only_op))
        only_op = 0;
    if (trace->verdict == VERDICT_VALID || trace->failure.passes) { /* it ran */
        explained = explain(&explanation, result, (size_t)only_op);
        if (explained)
            report_explanation(&explanation, trace->job.trace, (size_t)only_op, stdout);
        if (explained && explanation.heap.count && result->layout_was_sought)
            puts(describe_layout(&result->format, NULL));
    }
    if (!explained)
        return EXIT_TROUBLE;
    report_failures(result, stdout);
    return job_failed(trace) ? EXIT_INVALID : EXIT_VALID;
}

/* For --compile. As in a run, a file that needs 32 bits may have them. */
static int compile_only(const allocator_t *allocator, const machine_t *machine)
{
    build_t build, other = {0};
    int status = EXIT_TROUBLE;

    if (build_for_checking(&build, allocator, machine,
                           machine->bits == BITS_32 ? 32 : NATIVE_BITS)) {
        if (!build.worker && !build.fails_at_any_size && machine->bits == BITS_AUTO)
            build_for_checking(&other, allocator, machine, 32);

        char *messages = text_defuse(text_copy(other.worker ? other.messages : build.messages));

        status = build.worker || other.worker ? EXIT_VALID : EXIT_INVALID;
        fputs(messages, stderr);
        print_line(stdout, "%s %s.", allocator->name,
                   status == EXIT_VALID ? "compiles" : "does not compile");
    }
    return status;
}

static int compile_request(const settings_t *settings)
{
    allocator_t allocator;
    int status = EXIT_TROUBLE;

    if (allocator_open_for(&allocator, settings->mm, &settings->machine) &&
        allocator_tune(&allocator, settings))
        status = compile_only(&allocator, &settings->machine);
    return status;
}

/*
 * Under -g and -A a failure is a grade, so it stands only if a correct allocator passes here. One
 * on twins alone is for a person to judge.
 */
static bool verdict_stands(const result_t *result, const settings_t *settings)
{
    const figures_t *doubt = row_in_doubt(&result->score);

    if (!settings->report.summary && !settings->report.autolab)
        return true;
    if (doubt)
        return fail("no score: it passes %s, but fails on every twin of it, which is that trace "
                    "with small changes. Its instructor must give the grade",
                    doubt->job.name);
    if (!result->score.failures)
        return true;
    return had_every_chance(result) && machine_can_grade(settings);
}

/* Autolab reads the last line of stdout and stderr together, so the message comes first. */
static int end_with_no_score(const settings_t *settings)
{
    fflush(stdout);
    print_line(stderr, "mdriver: %s", fail_message());
    report_autolab_no_score(settings->course.problem, stdout);
    return EXIT_OF_PROGRAM + EXIT_TROUBLE; /* main has no more to say */
}

int command_score(const request_t *request)
{
    const settings_t *settings = &request->settings;
    bool debugging = debugger_is_attached() && !settings->conformance;
    steps_t steps = {.breakdown = settings->report.verbose && !debugging &&
                                  settings->machine.lab == LAB_MALLOC,
                     .layout = settings->explain != NULL,
                     .diagnose = true};
    trial_t trial;
    int status;

    if (settings->compile_only)
        return compile_request(settings);
    if (settings->report.plot && !plot_path_is_valid(settings->report.plot))
        return EXIT_TROUBLE;
    if (!settings->scoring.check && !debugging)
        steps.measure = measure_speed;
    steps.twins = steps.measure && settings->machine.audited;
    if (!trial_run(&trial, request, settings->explain != NULL, steps) ||
        !verdict_stands(&trial.result, settings))
        status = EXIT_TROUBLE;
    else if (settings->explain)
        status = explain_trace(&trial.result, settings);
    else if (debugging)
        status = become_debugged_worker(&trial.result);
    else
        status = report_score(&trial.result, settings);
    if (status == EXIT_TROUBLE && settings->report.autolab)
        return end_with_no_score(settings);
    return status;
}

/* ---- --list ---- */

/* mdriver --list: the built-in allocators and their policies. */

/* Each built-in opens with "name.c - what it is", up to a colon or a full stop. */
static void print_title(const allocator_t *allocator)
{
    const char *dash = strstr(allocator->sources.files[0].text, " - ");
    const char *summary = dash ? dash + strlen(" - ") : "";
    const char *end = summary + strcspn(summary, ":.\n");

    while (*end == '.' && end[1] > ' ') /* as in a version */
        end += 1 + strcspn(end + 1, ":.\n");
    printf("%s: %.*s\n", allocator->name, (int)(end - summary), summary);
}

static void print_policy(const allocator_t *allocator, const setting_t *policy)
{
    strings_t values = {0};
    strings_t allowed = {0};

    if (policy->type != TYPE_POLICY || !policy_applies(allocator, policy, NULL))
        return;
    strings_split(&values, policy->argument, "|");
    for (size_t i = 0; i < values.count; i++)
        if (policy_applies(allocator, policy, values.items[i]))
            strings_add(&allowed, values.items[i]);

    char *choices = strings_join(&allowed, "|"), *usual = policy_default(allocator, policy);

    printf("    --%-9s %-26s (%s)\n", policy->name, choices, usual);
}

int command_list(void)
{
    strings_t names = allocator_built_ins(FAMILY_ALLOCATORS);

    if (names.count == 0)
        puts("A handout has no built-in allocators.");
    for (size_t i = 0; i < names.count; i++) {
        allocator_t allocator;

        if (!allocator_open(&allocator, names.items[i]))
            return EXIT_TROUBLE;
        print_title(&allocator);
        for (size_t k = 0; k < SETTING_COUNT; k++)
            print_policy(&allocator, &SETTINGS[k]);
    }
    return EXIT_VALID;
}

/* Writes a result as JSON. */
#include "report/report_private.h"

#include <math.h>

#include "base/base.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

static void write_settings(const settings_t *settings, json_t *json)
{
    json_open(json, "settings", '{');
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!setting->graded)
            continue;

        char *value = setting_show(setting, settings);
        setting_type_t type = setting->type;

        if (!value)
            continue;
        if (type == TYPE_FLAG || type == TYPE_NUMBER || type == TYPE_SIZE)
            json_literal(json, setting->name, value);
        else
            json_text(json, setting->name, value);
    }
    json_close(json, '}');
}

static void write_protections(const machine_t *machine, json_t *json)
{
    bool confined = machine->confined;

    json_open(json, "protections", '{');
    json_bool(json, "audit", machine->audited);
    json_bool(json, "limits", confined);
    json_bool(json, "landlock", confined && landlock_is_available());
    json_bool(json, "seccomp", confined && seccomp_is_available());
    json_close(json, '}');
}

static void write_stack(const call_stack_t *stack, json_t *json)
{
    if (stack->count == 0)
        return;
    json_open(json, "stack", '[');
    for (size_t i = 0; i < stack->count; i++)
        json_text(json, NULL, describe_frame(&stack->frames[i]).text);
    json_close(json, ']');
}

/* The members that a cause and a warning have in common. */
static void write_cause(const cause_t *cause, const char *message, const trace_t *trace,
                        json_t *json)
{
    if (cause->op < trace->op_count) {
        json_integer(json, "op", cause->op + 1);
        json_integer(json, "trace_line", trace->origins[cause->op].line);
    }
    json_text(json, "source", cause->stack.count ? describe_line(cause->stack.frames).text : NULL);
    write_stack(&cause->stack, json);
    json_text(json, "message", message);
}

static void write_diagnosis(const diagnosis_t *diagnosis, const trace_t *trace,
                            const build_t *build, json_t *json)
{
    if (diagnosis->cause.kind) {
        json_open(json, "cause", '{');
        write_cause(&diagnosis->cause, describe_cause(&diagnosis->cause, build), trace, json);
        json_close(json, '}');
    }
    if (!diagnosis->leads[0].kind)
        return;
    json_open(json, "leads", '[');
    for (size_t i = 0; i < MOST_LEADS && diagnosis->leads[i].kind; i++) {
        json_open(json, NULL, '{');
        write_cause(&diagnosis->leads[i], describe_cause(&diagnosis->leads[i], build), trace, json);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_warnings(const job_result_t *result, const build_t *build, json_t *json)
{
    if (result->warning_count == 0)
        return;
    json_open(json, "warnings", '[');
    for (size_t i = 0; i < result->warning_count; i++) {
        const warning_t *warning = &result->warnings[i];

        json_open(json, NULL, '{');
        json_text(json, "kind", warning_name(warning->kind));
        write_cause(&warning->cause, describe_warning(warning, build), result->job.trace, json);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_json_failure(const job_result_t *result, const build_t *build, json_t *json)
{
    const failure_t *failure = &result->failure;

    json_open(json, "error", '{');
    if (failure->op < IN_INIT && result->job.kind != JOB_PROBE) {
        json_integer(json, "op", failure->op + 1);
        if (result->job.kind == JOB_TRACE)
            json_integer(json, "trace_line", result->job.trace->origins[failure->op].line);
    }
    if (failure->place.file)
        json_text(json, "source", describe_line(&failure->place).text);
    json_text(json, "message", failure->message);
    if (failure->detail)
        json_text(json, "detail", failure->detail);
    if (failure->interleaving)
        json_text(json, "interleaving", describe_interleaving(failure->interleaving));
    write_stack(&failure->stack, json);
    if (failure->hint)
        json_text(json, "hint", failure->hint);
    if (failure->diagnosis)
        write_diagnosis(failure->diagnosis, result->job.trace, build, json);
    json_close(json, '}');
}

static void write_twins(const job_result_t *result, json_t *json)
{
    if (result->twins_say == TWINS_FAIL)
        json_text(json, "twins", "failed");
    if (result->twins_say != TWINS_COUNT)
        return;
    json_text(json, "twins", "counted");
    json_number(json, "public_utilization", result->public_utilization);
    json_number(json, "public_speed_ratio", result->reference_seconds / result->public_seconds);
}

static void write_trace(const job_result_t *result, const result_t *whole, json_t *json)
{
    json_open(json, NULL, '{');
    json_text(json, "name", result->job.name);
    json_text(json, "verdict", verdict_name(result->verdict));
    json_integer(json, "weight",
                 result->job.kind == JOB_TRACE ? result->job.trace->weight : WEIGHT_BOTH);
    if (!job_is_hidden(&result->job)) {
        json_integer(json, "ops", result->job.length);
        json_integer(json, "peak_payload", job_peak_bytes(&result->job));
        if (!isnan(result->utilization))
            json_integer(json, "heap_bytes", result->heap_bytes);
        if (!isnan(result->utilization) && result->work) {
            json_integer(json, "work", result->work);
            json_integer(json, "worst_call", result->worst_call);
        }
    }
    json_number(json, "utilization", result->utilization);
    json_number(json, "utilization_over_time", result->utilization_over_time);
    json_number(json, "ops_per_sec", timed_throughput(whole, job_ops_per_second(result)));
    json_number(json, "speed_ratio", job_speed_ratio(result));
    write_twins(result, json);
    if (part_is_known(result, PART_PAYLOAD)) {
        json_open(json, "breakdown", '{');
        for (part_t part = 0; part < PART_COUNT; part++)
            if (part_is_known(result, part))
                json_integer(json, PART_NAMES[part], result->parts[part]);
        json_close(json, '}');
    }
    if (result->verdict != VERDICT_VALID)
        report_json_failure(result, &whole->build, json);
    write_warnings(result, &whole->build, json);
    if (result->output)
        json_text(json, "output", result->output);
    json_close(json, '}');
}

void report_json_points(const score_t *score, const settings_t *settings, json_t *json)
{
    json_integer(json, "format", RESULT_FORMAT);
    json_bool(json, "valid", score->failures == 0);
    json_number(json, "score", score->index);
    if (score->deduction > 0)
        json_number(json, "deduction", score->deduction);
    json_number(json, "grade", score->grade);
    if (settings->scoring.checker_points)
        json_number(json, "checker_share", score->card.checker_share);
    write_settings(settings, json);
}

void report_json_findings(const result_t *result, json_t *json)
{
    json_text(json, "allocator", result->allocator->name);
    json_number(json, "utilization", result->score.utilization);
    json_number(json, "utilization_over_time", result->score.utilization_over_time);
    json_number(json, "speed_ratio", result->score.speed_ratio);
    json_number(json, "ops_per_sec", timed_throughput(result, result->score.ops_per_second));
    json_integer(json, "bits", result->build.bits);
    json_text(json, "compiler", result->build.compiler);
    json_text(json, "flags", result->build.flags);
    write_protections(result->machine, json);
    if (result->notes.count)
        json_text(json, "note", strings_join(&result->notes, "\n"));
    report_json_threads(result, json);
    json_open(json, "traces", '[');
    for (size_t i = 0; i < result->count; i++)
        write_trace(&result->jobs[i], result, json);
    json_close(json, ']');
}

void report_json(const result_t *result, const settings_t *settings, json_t *json)
{
    report_json_points(&result->score, settings, json);
    report_json_findings(result, json);
}

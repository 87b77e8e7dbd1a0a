/* Checks the traces again on the stricter machine, up to the first that fails, and diagnoses that.
 */
#include "pipeline/stricter.h"

#include "base/memory.h"
#include "diagnose/diagnose.h"
#include "judge/check.h"
#include "judge/word_size.h"

typedef struct {
    machine_t machine;
    unsigned bits;
    const char *kind, *opening; /* of the warning */
} rules_t;

/* Names the cause, if one was found. But a store past the break is its own cause. */
static void add_warning(job_result_t *job, const failure_t *failure, const rules_t *rules)
{
    bool by_cause = failure->cause.source && failure->status.end != END_STRAY_WRITE;
    const char *source = by_cause ? failure->cause.source : failure->source;
    warning_t warning = {rules->kind, {.op = by_cause ? failure->cause.op : failure->op}};

    warning.cause.source = source ? text_copy(source) : NULL;
    warning.cause.message =
        text_format("%s: %s", rules->opening, by_cause ? failure->cause.message : failure->message);
    if (source && !by_cause)
        text_append(&warning.cause.message, ", at %s", source);
    strings_add_all(&warning.cause.stack, by_cause ? &failure->cause.stack : &failure->stack);
    job->warnings = grow(job->warnings, job->warning_count, sizeof warning);
    job->warnings[job->warning_count++] = warning;
}

/* `strict` has a build, and gets the jobs one at a time. */
static bool find_first_failure(result_t *result, result_t *strict, const rules_t *rules,
                               size_t threads)
{
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict != VERDICT_VALID || it->job.kind != JOB_TRACE || job_is_hidden(it))
            continue;
        result_add_job(strict, it->job);

        job_result_t *again = &strict->jobs[strict->count - 1];

        if (!check_job(strict, again, &strict->budget))
            return false;
        if (!job_failed(again))
            continue;
        if (!diagnose(strict, threads))
            return false;
        add_warning(it, &again->failure, rules);
        break;
    }
    return true;
}

static bool try_rules(result_t *result, rules_t *rules, size_t threads)
{
    result_t strict = result_start(result->allocator, &rules->machine, result->scoring);

    rules->machine.meter = METER_TIME; /* the fast build */
    rules->machine.deep = false;

    bool ran = build_for_checking(&strict.build, result->allocator, &rules->machine, rules->bits);

    if (ran)
        ran = find_first_failure(result, &strict, rules, threads);
    return ran;
}

bool warn_of_stricter_rules(result_t *result, size_t threads)
{
    const machine_t *machine = result->machine;
    rules_t wide = {*machine, 64, "needs-32-bits", "with --bits 64 it fails"};
    rules_t strict = {*machine, result->build.bits, "outside-heap",
                      "with --bounds strict it fails"};

    if (result->build.foreign || first_failure(result))
        return true;
    if (result->both_sizes && result->build.bits == 32 && !machine->prefers_32_bits &&
        !try_rules(result, &wide, threads))
        return false;
    strict.machine.bounds = BOUNDS_STRICT;
    if (machine->bounds == BOUNDS_LENIENT)
        return try_rules(result, &strict, threads);
    return true;
}

/* Takes allocators through the steps, in order. */
#include "evaluate/evaluate.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"

/* ---- Stricter rules ---- */

/*
 * Warns of the failure that a valid allocator was spared: at 64 bits, or with strict bounds. Checks
 * the traces again on the stricter machine, up to the first that fails, and diagnoses that.
 */

typedef struct {
    machine_t machine;
    unsigned bits;
    warning_kind_t kind;
} rules_t;

/* Names the cause, if one was found. But a store past the break is its own cause. */
static void add_warning(job_result_t *job, const job_result_t *failed, warning_kind_t kind)
{
    const failure_t *failure = &failed->failure;
    warning_t warning = {kind, {.op = failure->op, .stack = failure->stack}, failure->message};

    if (cause_of(failed) && failure->status.end != END_STRAY_WRITE)
        warning.cause = *cause_of(failed);
    job_warn(job, warning);
}

/* `strict` has a build, and gets the jobs one at a time. */
static bool find_first_failure(result_t *result, result_t *strict, const rules_t *rules,
                               size_t threads)
{
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict != VERDICT_VALID || it->job.kind != JOB_TRACE || job_is_hidden(&it->job))
            continue;
        result_add_job(strict, it->job);

        job_result_t *again = &strict->jobs[strict->count - 1];

        if (!check_job(&strict->build, strict->machine, again))
            return false;
        if (!job_failed(again))
            continue;
        if (!diagnose(strict, threads))
            return false;
        add_warning(it, again, rules->kind);
        break;
    }
    return true;
}

static bool try_rules(result_t *result, rules_t *rules, size_t threads)
{
    result_t strict = result_start(result->allocator, &rules->machine, result->scoring);

    rules->machine.meter = METER_TIME; /* the fast build */
    rules->machine.deep = false;

    if (!build_for_checking(&strict.build, result->allocator, &rules->machine, rules->bits))
        return false;
    return find_first_failure(result, &strict, rules, threads);
}

static bool warn_of_stricter_rules(result_t *result, size_t threads)
{
    const machine_t *machine = result->machine;
    rules_t wide = {*machine, 64, WARNING_NEEDS_32_BITS};
    rules_t strict = {*machine, result->build.bits, WARNING_OUTSIDE_HEAP};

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

/* ---- The checker ---- */

/* As `mdriver checker` does it. A file that does not compile has no checker that could run. */
static bool test_checker(result_t *result)
{
    machine_t machine = *result->machine;
    result_t trial = result_start(result->allocator, &machine, result->scoring);
    checker_test_t *test = allocate(1, sizeof *test);

    if (result->jobs[0].failure.op == BEFORE_JOB && job_failed(&result->jobs[0])) {
        result->checker_share = 0;
        return true;
    }
    machine.deep = machine.audited = false;
    machine.meter = METER_TIME; /* the fast build */
    machine.bits = result->build.bits == 32 ? BITS_32 : BITS_64;
    if (!checker_add_traces(&trial) || !check_at_best_size(&trial, 1))
        return false;
    if (first_failure(&trial))
        return true;
    if (!checker_test(test, &trial))
        return false;
    result->checker = test;
    result->checker_share = test->share;
    return true;
}

static bool wants_checker(const result_t *result, const steps_t *steps)
{
    return steps->measure && result->scoring->checker_points > 0 && !result->allocator->foreign;
}

/* ---- The steps ---- */

typedef struct {
    result_t *const *results;
    size_t count;
    const steps_t *steps;
} batch_t;

/* Only a valid trace has a breakdown. */
static bool wants_layout(const steps_t *steps, const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (steps->breakdown && result->jobs[i].verdict == VERDICT_VALID)
            return true;
    return steps->layout;
}

static bool check_one(void *context, size_t index)
{
    const batch_t *batch = context;
    result_t *result = batch->results[index];
    size_t threads = batch->steps->threads;

    assert(result->count > 0);
    if (batch->count > 1 && threads != 1)
        threads = 2; /* they share the cores, but a slow last one should have company */
    if (!check_at_best_size(result, threads))
        return false;
    if (!result->build.foreign && !result->machine->sanitize)
        result->global_bytes =
            rules_global_bytes(&result->build.symbols, &(const symbol_t *){NULL});
    if (result->build.needed_clang)
        strings_addf(&result->notes,
                     "It was built with clang, since the usual compiler refuses it.");
    if (result->machine->audited && !audit(result, threads))
        return false;
    if (wants_layout(batch->steps, result) && !infer_layout(result))
        return false;
    if (batch->steps->breakdown)
        return measure_breakdown(result);
    return true;
}

/* Measures the jobs that passed, and finds the cause on those that did not. */
static bool finish(result_t *result, const steps_t *steps)
{
    if (steps->measure && !steps->measure(result))
        return false;
    if (steps->twins && !try_twins(result, steps->secret))
        return false;
    if (steps->diagnose && !diagnose(result, steps->threads))
        return false;
    if (steps->diagnose && !warn_of_stricter_rules(result, steps->threads))
        return false;
    if (wants_checker(result, steps) && !test_checker(result))
        return false;
    result->score = score_of(scorecard_of(result));
    return true;
}

bool evaluate(result_t *const *results, size_t count, const steps_t *steps)
{
    batch_t batch = {results, count, steps};
    size_t job_count = count * results[0]->count;

    if (steps->progress)
        progress_begin("checking", job_count);

    bool ran = parallel_for(count, steps->threads, check_one, &batch);

    if (steps->progress)
        progress_begin("timing", job_count);
    for (size_t i = 0; ran && i < count; i++)
        ran = finish(results[i], steps);
    if (steps->progress)
        progress_end();
    return ran;
}

bool evaluate_one(result_t *result, const steps_t *steps)
{
    return evaluate(&result, 1, steps);
}

/* Takes allocators through the steps, in order. */
#include "pipeline/evaluate.h"

#include <assert.h>

#include "base/progress.h"
#include "diagnose/diagnose.h"
#include "judge/audit.h"
#include "judge/word_size.h"
#include "layout/infer.h"
#include "measure/breakdown.h"
#include "measure/score.h"
#include "pipeline/own_names.h"
#include "pipeline/stricter.h"
#include "process/parallel.h"
#include "rules/rules.h"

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
        result_add_note(result, "It was built with clang, since the usual compiler refuses it.");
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
    result->wants_story = steps->story;
    if (steps->diagnose && !diagnose(result, steps->threads))
        return false;
    if (steps->diagnose && !warn_of_stricter_rules(result, steps->threads))
        return false;
    use_own_names(result);
    score(result);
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

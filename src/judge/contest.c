#include "judge/contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "judge/judge.h"
#include "judge/score.h"

static bool check_contestant(void *context, size_t index)
{
    result_t *result = &((contest_t *)context)->contestants[index]->result;
    size_t jobs = result->settings->jobs == 1 ? 1 : 2; /* so that a slow last one has company */

    return judge_check(result, jobs) && judge_survey(result);
}

static bool time_contestant(result_t *result)
{
    bool timed = result->settings->check || judge_speed(result);

    score(result);
    return timed && judge_diagnose(result, (size_t)result->settings->jobs);
}

/* Those with a score; those with only a speed; those that failed. */
static int division_of(const result_t *result)
{
    return result->failures ? 2 : isnan(result->utilization);
}

static int best_first(const void *a, const void *b)
{
    const contestant_t *first = *(contestant_t *const *)a, *second = *(contestant_t *const *)b;
    const result_t *x = &first->result, *y = &second->result;
    const double leads[] = {division_of(y) - division_of(x), (double)x->passes - (double)y->passes,
                            x->score - y->score, x->utilization - y->utilization,
                            x->speed_ratio - y->speed_ratio};

    for (size_t i = 0; i < sizeof leads / sizeof leads[0]; i++)
        if (leads[i] > 0 || leads[i] < 0) /* and so not NAN */
            return leads[i] > 0 ? -1 : 1;
    return strcmp(first->label, second->label);
}

static bool beats(const result_t *x, const result_t *y)
{
    return !x->failures && x->utilization >= y->utilization && x->speed_ratio >= y->speed_ratio &&
           (x->utilization > y->utilization || x->speed_ratio > y->speed_ratio);
}

static void rank(contest_t *contest)
{
    qsort(contest->contestants, contest->count, sizeof(contestant_t *), best_first);
    for (size_t i = 0; i < contest->count; i++) {
        contestant_t *contestant = contest->contestants[i];

        contestant->unbeaten = !contestant->result.failures && !isnan(contestant->result.score);
        for (size_t k = 0; k < contest->count; k++)
            contestant->unbeaten &= !beats(&contest->contestants[k]->result, &contestant->result);
    }
}

bool contest_judge(contest_t *contest, const suite_t *suite)
{
    for (size_t i = 0; i < contest->count; i++) {
        contestant_t *contestant = contest->contestants[i];

        if (!suite_fits(suite, contestant->settings.heap))
            return false;
        result_start(&contestant->result, &contestant->allocator, &contestant->settings, suite);
    }
    progress_begin("checking", contest->count * suite->count);
    if (!parallel_for(contest->count, (size_t)contest->contestants[0]->settings.jobs,
                      check_contestant, contest))
        return false;
    progress_begin("timing", contest->count * suite->count);
    for (size_t i = 0; i < contest->count; i++)
        if (!time_contestant(&contest->contestants[i]->result))
            return false;
    progress_end();
    rank(contest);
    return true;
}

void contestant_free(contestant_t *contestant)
{
    result_free(&contestant->result);
    allocator_free(&contestant->allocator);
    settings_free(&contestant->settings);
    assignments_free(&contestant->assignments);
    free(contestant->label);
    free(contestant);
}

void contest_free(contest_t *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        contestant_free(contest->contestants[i]);
    free(contest->contestants);
    strings_free(&contest->notes);
}

/* Evaluates contestants together, and ranks them. */
#include "compare/contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Those with a score; those with only a speed; those that failed. */
static int division_of(const result_t *result)
{
    if (result->failures)
        return 2;
    if (isnan(result->utilization))
        return 1;
    return 0;
}

static int best_first(const void *a, const void *b)
{
    const contestant_t *first = *(contestant_t *const *)a, *second = *(contestant_t *const *)b;
    const result_t *x = &first->result, *y = &second->result;
    const double leads[] = {division_of(y) - division_of(x), (double)x->passes - (double)y->passes,
                            x->score - y->score, x->utilization - y->utilization,
                            x->speed_ratio - y->speed_ratio};

    for (size_t i = 0; i < COUNT(leads); i++) { /* a lead that is NAN decides nothing */
        if (leads[i] > 0)
            return -1;
        if (leads[i] < 0)
            return 1;
    }
    return strcmp(first->label, second->label);
}

static bool beats(const result_t *x, const result_t *y)
{
    bool no_worse = x->utilization >= y->utilization && x->speed_ratio >= y->speed_ratio;
    bool better = x->utilization > y->utilization || x->speed_ratio > y->speed_ratio;

    return !x->failures && no_worse && better;
}

void contest_rank(contest_t *contest)
{
    qsort(contest->contestants, contest->count, sizeof(contestant_t *), best_first);
    for (size_t i = 0; i < contest->count; i++) {
        contestant_t *contestant = contest->contestants[i];

        contestant->unbeaten = !contestant->result.failures && !isnan(contestant->result.score);
        for (size_t k = 0; k < contest->count; k++)
            if (beats(&contest->contestants[k]->result, &contestant->result))
                contestant->unbeaten = false;
    }
}

bool contest_add_traces(contest_t *contest, const suite_t *suite)
{
    for (size_t i = 0; i < contest->count; i++) {
        result_t *result = &contest->contestants[i]->result;

        if (!suite_fits(suite, result->machine->heap))
            return false;
        result_add_traces(result, suite);
    }
    return true;
}

bool contest_evaluate(contest_t *contest, const steps_t *steps)
{
    result_t **results = allocate(contest->count, sizeof(result_t *));

    for (size_t i = 0; i < contest->count; i++)
        results[i] = &contest->contestants[i]->result;

    return evaluate(results, contest->count, steps);
}

bool contest_has_failures(const contest_t *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i]->result.failures)
            return true;
    return false;
}

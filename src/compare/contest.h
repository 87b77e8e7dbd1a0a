/* Several allocators, or one under several settings, judged on the same traces. */
#ifndef COMPARE_CONTEST_H
#define COMPARE_CONTEST_H

#include "pipeline/evaluate.h"
#include "settings/settings.h"

typedef struct {
    char *label; /* the allocator, and the settings in which it differs from the others */
    assignments_t assignments;
    settings_t settings;
    allocator_t allocator;
    result_t result;
    bool unbeaten; /* no other is better in one measure and as good in the other */
} contestant_t;

typedef struct {
    contestant_t **contestants; /* best first, once ranked */
    size_t count;
    strings_t notes; /* on options that some allocators lack */
} contest_t;

/* Gives every contestant the suite's traces. Fails if one cannot fit in a contestant's heap. */
bool contest_add_traces(contest_t *contest, const suite_t *suite);

bool contest_evaluate(contest_t *contest, const steps_t *steps);
void contest_rank(contest_t *contest);
bool contest_has_failures(const contest_t *contest);

#endif

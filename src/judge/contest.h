/* Several allocators, or one under several settings, judged on the same traces. */
#ifndef JUDGE_CONTEST_H
#define JUDGE_CONTEST_H

#include "judge/result.h"

typedef struct {
    char *label; /* the allocator, and the settings in which it differs from the others */
    assignments_t assignments;
    settings_t settings;
    allocator_t allocator;
    result_t result;
    bool unbeaten; /* no other is better in one measure and as good in the other */
} contestant_t;

typedef struct {
    contestant_t **contestants; /* best first, once judged */
    size_t count;
    strings_t notes; /* on options that some allocators lack */
} contest_t;

/* Enters every combination of the options' lists. Free the contest either way. In entries.c. */
bool contest_enter(contest_t *contest, const assignments_t *typed, family_t family);

/* Checks them in parallel, times them one at a time, and ranks them. */
bool contest_judge(contest_t *contest, const suite_t *suite);

void contestant_free(contestant_t *contestant);
void contest_free(contest_t *contest);

#endif

/* From options with comma lists to contestants. */
#ifndef COMPARE_COMBINATIONS_H
#define COMPARE_COMBINATIONS_H

#include "compare/contest.h"

/* Enters every combination of the lists. */
bool contest_enter(contest_t *contest, const assignments_t *typed, family_t family);

#endif

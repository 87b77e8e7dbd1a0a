/*
 * Policies are macros: `--fit best` defines POLICY_FIT as FIT_BEST. An allocator has the policies
 * whose macros its sources define, less those that its own file refuses, whole or by value:
 *
 *     #define NO_POLICY_FIT "the reason"
 *     #define NO_POLICY_ORDER_SIZE "the reason"
 */
#ifndef SOURCE_POLICIES_H
#define SOURCE_POLICIES_H

#include "settings/settings.h"
#include "source/allocator.h"

/* Fails with the reason if the allocator lacks the policy, or that value of it (unless NULL). */
bool policy_applies(const allocator_t *allocator, const setting_t *policy, const char *value);

/* The value that the allocator's sources give a policy that it has, as a user would type it. */
char *policy_default(const allocator_t *allocator, const setting_t *policy);

/* Gives it a macro for each policy that is set, and each --define. Fails if one cannot apply. */
bool allocator_tune(allocator_t *allocator, const settings_t *settings);

/* The first `#define NAME ...` that is no comment and takes no parameters: a pointer to NAME. */
const char *find_define(const char *text, const char *name);

#endif

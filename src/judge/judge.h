/*
 * Judging an allocator takes four steps:
 *
 *     judge_check    compile it, and replay each trace twice with every check on
 *     judge_speed    time the traces that passed, in turns with the reference, or take their work
 *     judge_diagnose find the line to blame for each failure
 *     score          apply the formula
 *
 * An allocator's failure goes in the result. These functions fail for faults of the machine.
 */
#ifndef JUDGE_JUDGE_H
#define JUDGE_JUDGE_H

#include "judge/result.h"

/* Takes a result from result_start. Checks `jobs` traces at once. A progress step for each. */
bool judge_check(result_t *result, size_t jobs);

/* Makes the build that judge_check would, at that word size. Free it either way. */
bool judge_build(build_t *build, const allocator_t *allocator, const settings_t *settings,
                 unsigned bits);

/* The part of that which is for one trace, with the build that `whole` has. */
bool judge_trace(const result_t *whole, trace_result_t *result);

/* False, with the verdict, if the allocator did not compile or lacks a required function. */
bool judge_can_start(const build_t *build, trace_result_t *result);

bool judge_diagnose(result_t *result, size_t jobs);

/* Finds where the heap went on each trace that passed. */
bool judge_survey(result_t *result);

/* One allocator at a time, whatever thread calls it. A progress step for each trace. */
bool judge_speed(result_t *result);

/* ---- The parts of judge_speed ---- */

/* What speed is measured against: an allocator, or else a fixed throughput. */
typedef struct {
    allocator_t allocator;
    build_t build;
    settings_t settings;
    double ops_per_second;
} reference_t;

/* `name` is as for --reference. Free the reference either way. */
bool reference_open(reference_t *reference, const char *name, const settings_t *settings);
void reference_free(reference_t *reference);

bool judge_work(result_t *result, const reference_t *reference);

#endif

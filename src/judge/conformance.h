/*
 * The probes of src/worker/probes.c, dressed as traces, so that they are run, diagnosed and
 * reported by the same code. Trace number N is probe N + 1, and its one op is the function on
 * trial.
 */
#ifndef JUDGE_CONFORMANCE_H
#define JUDGE_CONFORMANCE_H

#include "judge/result.h"

void conformance_suite(suite_t *suite);

/* The verdict that is closest to failing this probe. */
verdict_t conformance_verdict(probe_t probe);

#endif

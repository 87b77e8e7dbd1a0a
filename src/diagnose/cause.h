/* Looks behind each failure for its cause, and tells the story of the clearest one. */
#ifndef DIAGNOSE_CAUSE_H
#define DIAGNOSE_CAUSE_H

#include "judge/result.h"

/* A replay is slower than the run, and must not hold the report up. A hang is known by now. */
enum { REPLAY_SECONDS = 2, REPLAY_CALL_MS = 300 };

/* Takes a watched build. A failure whose cause is not found is left as it is. */
bool find_causes(result_t *result, const build_t *watched, size_t threads);

/* Whether a cause could be found for this failure at all. */
bool may_have_cause(const job_result_t *job);

#endif

/* Puts what was found in a log of accesses into words, with the lines of the source. */
#ifndef DIAGNOSE_WORDING_H
#define DIAGNOSE_WORDING_H

#include "judge/result.h"
#include "suspect/suspect.h"

/* Leaves the cause without a message if the suspect is in none of the allocator's own code. */
bool word_cause(cause_t *cause, const suspect_t *suspect, const log_t *log,
                const allocator_t *allocator);

#endif

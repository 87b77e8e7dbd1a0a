/* Explains failures that need no broken rule, from the accesses of the call that was played last.
 */
#ifndef SUSPECT_LAST_CALL_H
#define SUSPECT_LAST_CALL_H

#include "judge/result.h"
#include "suspect/suspect.h"

/* Each gives no suspect if the call does not fit. These two outweigh any broken rule. */
suspect_t blame_refusal(const playback_t *playback, const job_result_t *job);
suspect_t blame_untaken_block(const playback_t *playback);

/* Goes by the kind of failure. */
suspect_t blame_last_call(const playback_t *playback, const format_t *format,
                          const job_result_t *job);

#endif

/* What the search for causes starts from: a layout, and a way to log each failure. */
#ifndef DIAGNOSE_INQUIRY_H
#define DIAGNOSE_INQUIRY_H

#include "judge/result.h"
#include "suspect/suspect.h"

/* A replay is slower than the run, and must not hold the report up. A hang is known by now. */
enum { REPLAY_SECONDS = 2, REPLAY_CALL_MS = 300 };

typedef struct {
    result_t *result;
    const build_t *watched;
    machine_t brief;           /* with those limits */
    format_t inferred, format; /* the second has our assumptions too */
    links_t links;
} inquiry_t;

/* Whether a cause could be found for this failure at all. */
bool may_have_cause(const job_result_t *job);

bool start_inquiry(inquiry_t *inquiry, result_t *result, const build_t *watched);

/* Close the log either way. */
bool record_failure(log_t *log, const inquiry_t *inquiry, const job_result_t *job);

/* Searches that log. */
suspect_t suspect_in(const log_t *log, const inquiry_t *inquiry, const job_result_t *job);

#endif

#ifndef DIAGNOSE_HINTS_H
#define DIAGNOSE_HINTS_H

#include "judge/result.h"

/* A likely cause, in a new string, but only where the evidence points to one. Otherwise NULL. */
char *hint_for(const result_t *result, const job_result_t *trace);

#endif

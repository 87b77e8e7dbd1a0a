/* Finds, in the log of a failing trace, the first thing that went wrong and mattered. */
#ifndef SUSPECT_SEARCH_H
#define SUSPECT_SEARCH_H

#include "judge/result.h"
#include "suspect/suspect.h"

suspect_t find_suspect(const log_t *log, const format_t *format, const links_t *links,
                       const job_result_t *job);

#endif

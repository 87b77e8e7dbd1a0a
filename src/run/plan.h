/* All that decides how a job is replayed. */
#ifndef RUN_PLAN_H
#define RUN_PLAN_H

#include <stdio.h>

#include "compile/build.h"
#include "run/job.h"

typedef struct {
    const build_t *build;
    const machine_t *machine;
    job_t job;
    size_t length;         /* if not 0, only this many of the job's ops are replayed */
    double cpu_allowed;    /* seconds for a pass, by what is left of --time-budget; or 0 */
    uint64_t work_allowed; /* likewise */
    extras_t extras;
    const uint64_t
        *offsets;     /* if not NULL, a timed pass calls nothing, and only moves blocks to these */
    FILE *transcript; /* gets what the allocator prints, up to a limit; may be NULL */
} plan_t;

/* libc and its peers are not students' code, and need more of the system than those may have. */
static inline bool plan_is_confined(const plan_t *plan)
{
    return plan->machine->confined && !plan->build->foreign;
}

/* Whether two runs must agree to the last bit. */
static inline bool plan_is_steady(const plan_t *plan)
{
    return (plan->machine->audited || plan->machine->meter == METER_WORK) &&
           !plan->machine->sanitize;
}

#endif

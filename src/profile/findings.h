/* Where the space goes: each kind of waste, over all the traces, in points and in words. */
#ifndef PROFILE_FINDINGS_H
#define PROFILE_FINDINGS_H

#include "profile/waste.h"

typedef struct {
    const char *kind, *message, *remedy;
    double points;      /* that would be gained without it */
    double utilization; /* likewise */
    const job_result_t *trace;
    size_t op;     /* of the example, from 0 */
    char *example; /* what that op did */
} finding_t;

typedef struct {
    finding_t items[WASTE_KINDS]; /* the costliest first */
    size_t count;
} findings_t;

/* `wastes` has one for each trace of the result. */
findings_t findings_of(const result_t *result, const waste_t *wastes);

/* Such as "the heap grew for 48 bytes, though a free block of 64 bytes at heap+0x20 fitted". */
char *describe_growth(const growth_t *growth);

#endif

/* Where the work goes: the meter's count, by line and by function. */
#ifndef PROFILE_HOTSPOTS_H
#define PROFILE_HOTSPOTS_H

#include "judge/result.h"

typedef struct {
    char *source; /* "mm.c:57"; NULL for a whole function */
    char *function;
    char *text;   /* of the line; may be NULL */
    double share; /* of the allocator's work: the mean over the traces that count for speed */
} hotspot_t;

typedef struct {
    hotspot_t *items; /* the largest first */
    size_t count;
} hotspots_t;

/* What one trace's replay counted. */
typedef struct {
    work_tally_t *tallies; /* those that have any work */
    size_t count;
} tallies_t;

/* `tallies` has one for each trace of the result, from the `metered` build. */
bool hotspots_find(hotspots_t *lines, const result_t *result, const build_t *metered,
                   const tallies_t *tallies);
hotspots_t hotspots_by_function(const hotspots_t *lines);

#endif

/*
 * The one way from an allocator to its result, which every command takes:
 *
 *     check      compile it, and replay each job twice with every check on    judge/check.c
 *     audit      if asked to, replay it again, trusting nothing               judge/audit.c
 *     measure    find the speed of the jobs that passed                       judge/speed.c
 *     twins      for a grade, see that it does as well on like traces         judge/twins.c
 *     diagnose   find the cause of each failure                               diagnose/
 *     checker    if the course gives points for it, test mm_checkheap         diagnose/damage.c
 *     score      apply the formula                                            judge/score.c
 */
#ifndef EVALUATE_H
#define EVALUATE_H

#include "diagnose/diagnose.h"
#include "judge/judge.h"

/* What to do beside checking and scoring. */
typedef struct {
    bool layout;                       /* infer it, if there is no mm_walk */
    bool breakdown;                    /* and that implies the layout */
    bool (*measure)(result_t *result); /* such as measure_speed; may be NULL */
    bool twins;                        /* after the speed is measured */
    const char *secret;                /* the course's, for the twins; may be NULL */
    bool diagnose;

    size_t threads; /* 0 is one for each core */
    bool progress;  /* show a bar */
} steps_t;

/*
 * Takes results that have their jobs. Several are checked at once, and then measured one at a time.
 * An allocator's failure goes in its result. This fails for faults of the machine.
 */
bool evaluate(result_t *const *results, size_t count, const steps_t *steps);
bool evaluate_one(result_t *result, const steps_t *steps);

#endif

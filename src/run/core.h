/*
 * Keeps this thread, and the workers that it starts, on one core. Taking turns is then quick, and
 * two timings meet the same caches.
 */
#ifndef RUN_CORE_H
#define RUN_CORE_H

#include <sched.h>

typedef struct {
    int number; /* or -1, if the system would not allow it */
    cpu_set_t allowed;
} core_t;

core_t core_claim(void); /* the one that the fewest other threads have claimed */
void core_release(const core_t *core);

#endif

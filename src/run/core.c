/* Shares the cores out among the driver's threads. */
#include "run/core.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned claims[CPU_SETSIZE];

core_t core_claim(void)
{
    core_t core = {.number = sched_getcpu()};
    cpu_set_t one;

    if (core.number < 0 || core.number >= CPU_SETSIZE ||
        sched_getaffinity(0, sizeof core.allowed, &core.allowed) != 0)
        return (core_t){.number = -1};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET((size_t)i, &core.allowed) && claims[i] < claims[core.number])
            core.number = i;
    claims[core.number]++;
    pthread_mutex_unlock(&lock);
    CPU_ZERO(&one);
    CPU_SET((size_t)core.number, &one);
    sched_setaffinity(0, sizeof one, &one);
    return core;
}

void core_release(const core_t *core)
{
    if (core->number < 0)
        return;
    sched_setaffinity(0, sizeof core->allowed, &core->allowed);
    pthread_mutex_lock(&lock);
    claims[core->number]--;
    pthread_mutex_unlock(&lock);
}

/* A pool of threads, each of which takes the next task until none is left. */
#include "process/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct {
    bool (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    char *message; /* written by the first thread to fail */
} pool_t;

static void *work(void *shared)
{
    pool_t *pool = shared;

    while (!pool->failed) {
        size_t index = atomic_fetch_add(&pool->next, 1);

        if (index >= pool->count)
            break;
        if (pool->task(pool->context, index))
            continue;
        if (!atomic_exchange(&pool->failed, true))
            pool->message = text_copy(fail_message());
    }
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (size_t)CPU_COUNT(&cores);
}

bool parallel_for(size_t count, size_t jobs, bool (*task)(void *context, size_t index),
                  void *context)
{
    pool_t pool = {.task = task, .context = context, .count = count};
    size_t wanted = jobs ? jobs : usable_cores(), started = 0;
    pthread_t *threads = allocate(wanted, sizeof *threads);

    /* The caller is one of the threads. */
    while (started + 1 < wanted && started + 1 < count) {
        if (pthread_create(&threads[started], NULL, work, &pool) != 0)
            break;
        started++;
    }
    work(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);

    SCOPED char *message = pool.message;

    if (message)
        return fail("%s", message);
    return true;
}

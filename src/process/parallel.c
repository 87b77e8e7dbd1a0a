/* A pool of threads, each of which takes the next task until none is left. */
#include "process/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "process/process.h"

typedef struct {
    bool (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    arena_t *arena; /* the caller's */
    char *message;  /* written by the first thread to fail */
} pool_t;

static void *work(void *shared)
{
    pool_t *pool = shared;

    arena_use(pool->arena);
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

/* One for each core, or fewer where the limits on processes and address space leave no room. */
static size_t usual_jobs(void)
{
    /* A job is a thread and up to three programs. As many again are left for the user's others. */
    enum { PROCESSES_FOR_A_JOB = 8, BYTES_FOR_A_JOB = 1 << 30 };
    uint64_t jobs = usable_cores();

    jobs = smaller_of(jobs, process_limit(RLIMIT_NPROC) / PROCESSES_FOR_A_JOB);
    jobs = smaller_of(jobs, process_limit(RLIMIT_AS) / BYTES_FOR_A_JOB);
    return (size_t)larger_of(jobs, 1);
}

bool parallel_for(size_t count, size_t jobs, bool (*task)(void *context, size_t index),
                  void *context)
{
    pool_t pool = {.task = task, .context = context, .count = count, .arena = arena_in_use()};
    size_t wanted = jobs ? jobs : usual_jobs(), started = 0;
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

    if (pool.message)
        return fail("%s", pool.message);
    return true;
}

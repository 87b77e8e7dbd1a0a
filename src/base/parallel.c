/* Long work: sharing it among threads, and showing how far it has come. */
#include "base/base_private.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* ---- Threads ---- */

/* A pool of threads, each of which takes the next task until none is left. */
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

/* ---- Progress ---- */

enum { BAR_WIDTH = 25 };

/* Seconds. */
#define TERMINAL_DELAY 0.3
#define LOG_INTERVAL 15

static pthread_mutex_t bar_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *activity;
    size_t steps, done;
    double quiet_since;
    bool drawn;
    strings_t running;
} bar;

void progress_begin(const char *activity, size_t steps)
{
    progress_end();
    bar.activity = activity;
    bar.steps = steps;
    bar.done = 0;
    bar.quiet_since = monotonic_seconds();
}

/* Shows the bar, or a line of the log, if it is time to. The caller has the lock. */
static void draw_bar(void)
{
    assert(bar.steps > 0 && bar.done <= bar.steps);

    OWN_ARENA;
    int filled = (int)(BAR_WIDTH * bar.done / bar.steps);
    double waited = monotonic_seconds() - bar.quiet_since;
    const char *names = "";

    if (bar.running.count)
        names = text_defuse(text_format(", now %s", strings_join(&bar.running, ", ")));
    if (isatty(STDERR_FILENO) && waited >= TERMINAL_DELAY) {
        fprintf(stderr, "\r%s [%-*.*s] %zu/%zu%-30.30s", bar.activity, BAR_WIDTH, filled,
                "##############################", bar.done, bar.steps, names);
        bar.drawn = true;
    } else if (waited >= LOG_INTERVAL) {
        fprintf(stderr, "%s: %zu of %zu%s\n", bar.activity, bar.done, bar.steps, names);
        bar.quiet_since += waited;
    }
}

void progress_step(const char *activity)
{
    pthread_mutex_lock(&bar_lock);
    if (bar.done < bar.steps) {
        if (text_equal(activity, bar.activity))
            bar.done++;
        draw_bar();
    }
    pthread_mutex_unlock(&bar_lock);
}

void progress_running(const char *name, bool is_running)
{
    arena_t *callers = arena_use(NULL); /* the list outlives any arena */
    size_t kept = 0;

    pthread_mutex_lock(&bar_lock);
    for (size_t i = 0; i < bar.running.count; i++)
        if (!text_equal(bar.running.items[i], name))
            bar.running.items[kept++] = bar.running.items[i];
    bar.running.count = kept;
    if (is_running) {
        strings_add(&bar.running, name);
        draw_bar();
    }
    pthread_mutex_unlock(&bar_lock);
    arena_use(callers);
}

void progress_end(void)
{
    if (bar.drawn)
        fprintf(stderr, "\r%79s\r", "");
    bar.drawn = false;
    bar.steps = 0;
}

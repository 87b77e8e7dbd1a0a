/* Shows progress on stderr: a bar on a terminal, and a line now and then in a log. */
#include "base/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

enum { BAR_WIDTH = 25, TERMINAL_DELAY_MS = 300, LOG_INTERVAL_MS = 15000 };

static pthread_mutex_t bar_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *activity;
    size_t steps, done;
    long long quiet_since; /* ms */
    bool drawn;
    strings_t running;
} bar;

static long long milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

void progress_begin(const char *activity, size_t steps)
{
    progress_end();
    bar.activity = activity;
    bar.steps = steps;
    bar.done = 0;
    bar.quiet_since = milliseconds();
}

static void draw_bar(void)
{
    OWN_ARENA;
    int filled = (int)(BAR_WIDTH * bar.done / bar.steps);
    long long waited = milliseconds() - bar.quiet_since;
    char *list = strings_join(&bar.running, ", ");
    char *names = list ? text_defuse(text_format(", now %s", list)) : text_copy("");

    if (isatty(STDERR_FILENO) && waited >= TERMINAL_DELAY_MS) {
        fprintf(stderr, "\r%s [%-*.*s] %zu/%zu%-30.30s", bar.activity, BAR_WIDTH, filled,
                "##############################", bar.done, bar.steps, names);
        bar.drawn = true;
    } else if (waited >= LOG_INTERVAL_MS) {
        fprintf(stderr, "%s: %zu of %zu%s\n", bar.activity, bar.done, bar.steps, names);
        bar.quiet_since += waited;
    }
}

void progress_step(const char *activity)
{
    pthread_mutex_lock(&bar_lock);
    if (bar.done < bar.steps) {
        if (strcmp(activity, bar.activity) == 0)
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

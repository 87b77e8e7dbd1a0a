/* Shows progress on stderr: a bar on a terminal, and a line now and then in a log. */
#include "base/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, TERMINAL_DELAY_MS = 300, LOG_INTERVAL_MS = 15000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *activity;
    size_t steps, done;
    long long quiet_since; /* ms */
    bool drawn;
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

static void draw(void)
{
    int filled = (int)(BAR_WIDTH * bar.done / bar.steps);
    long long waited = milliseconds() - bar.quiet_since;

    if (isatty(STDERR_FILENO) && waited >= TERMINAL_DELAY_MS) {
        fprintf(stderr, "\r%s [%-*.*s] %zu/%zu", bar.activity, BAR_WIDTH, filled,
                "##############################", bar.done, bar.steps);
        bar.drawn = true;
    } else if (waited >= LOG_INTERVAL_MS) {
        fprintf(stderr, "%s: %zu of %zu\n", bar.activity, bar.done, bar.steps);
        bar.quiet_since += waited;
    }
}

void progress_step(const char *activity)
{
    pthread_mutex_lock(&lock);
    if (bar.done < bar.steps && strcmp(activity, bar.activity) == 0) {
        bar.done++;
        draw();
    }
    pthread_mutex_unlock(&lock);
}

void progress_end(void)
{
    if (bar.drawn)
        fprintf(stderr, "\r%79s\r", "");
    bar.drawn = false;
    bar.steps = 0;
}

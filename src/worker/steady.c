/*
 * Makes the C library give the same answers in each process, and in one that takes over from it.
 * The linker sends each call of rand to __wrap_rand here, and __real_rand to libc's; and so on.
 */
#include "worker.h"

#include <sys/time.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int __real_rand(void);
long __real_random(void);
void __real_srand(unsigned seed);
void __real_srandom(unsigned seed);
int __real_getpid(void);
time_t __real_time(time_t *now);
clock_t __real_clock(void);
int __real_gettimeofday(struct timeval *now, void *zone);
int __real_clock_gettime(clockid_t clock, struct timespec *now);

library_state_t library_state = {.seed = 1};

void steady_resume(void)
{
    __real_srand((unsigned)library_state.seed);
    __real_srandom((unsigned)library_state.seed);
    for (uint64_t i = 0; i < library_state.rands; i++)
        __real_rand();
    for (uint64_t i = 0; i < library_state.randoms; i++)
        __real_random();
}

int __wrap_rand(void)
{
    library_state.rands++;
    return __real_rand();
}

long __wrap_random(void)
{
    library_state.randoms++;
    return __real_random();
}

static void note_seed(unsigned seed)
{
    library_state.seed = seed;
    library_state.rands = library_state.randoms = 0;
}

void __wrap_srand(unsigned seed)
{
    note_seed(seed);
    __real_srand(seed);
}

void __wrap_srandom(unsigned seed)
{
    note_seed(seed);
    __real_srandom(seed);
}

/* The worker's own code still gets the true answers. */
static bool is_steady(void)
{
    return orders.steady && orders.kind == JOB_TRACE && status->phase != PHASE_DRIVER;
}

int __wrap_getpid(void)
{
    return is_steady() ? 1 : __real_getpid();
}

/* Each look at a clock moves it on by a microsecond, so code that waits for it goes on. */
static struct timeval next_moment(void)
{
    enum { PER_SECOND = 1000000 };
    uint64_t ticks = ++library_state.ticks;

    return (struct timeval){(time_t)(1 + ticks / PER_SECOND), (suseconds_t)(ticks % PER_SECOND)};
}

time_t __wrap_time(time_t *now)
{
    if (!is_steady())
        return __real_time(now);

    time_t seconds = next_moment().tv_sec;

    if (now)
        *now = seconds;
    return seconds;
}

clock_t __wrap_clock(void)
{
    return is_steady() ? (clock_t)++library_state.ticks : __real_clock();
}

int __wrap_gettimeofday(struct timeval *now, void *zone)
{
    if (!is_steady() || !now)
        return __real_gettimeofday(now, zone);
    *now = next_moment();
    return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!is_steady())
        return __real_clock_gettime(clock, now);

    struct timeval moment = next_moment();

    *now = (struct timespec){moment.tv_sec, 1000 * moment.tv_usec};
    return 0;
}

/* What a metered allocator gets in place of the functions that would spoil the count. */
#include <sys/time.h>
#include <time.h>

#include "meter.h"

/* Only compiled code calls these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* A buffer of the allocator's would make printing a way to copy. Output is unbuffered already. */
int metered_setvbuf(void)
{
    return 0;
}

void metered_setbuf(void)
{
}

/* A seed for rand() that comes from this, or from the time, is the same on every run. */
int metered_getpid(void)
{
    return 1;
}

/* A unit of work passes for a nanosecond, so code that waits for the time to change goes on. */
enum { PER_SECOND = 1000000000, PER_MICROSECOND = 1000 };

static int64_t seconds(void)
{
    return 1 + (int64_t)(work_done / PER_SECOND);
}

static int32_t nanoseconds(void)
{
    return (int32_t)(work_done % PER_SECOND);
}

clock_t metered_clock(void)
{
    return (clock_t)(1 + work_done / (PER_SECOND / CLOCKS_PER_SEC));
}

time_t metered_time(time_t *now)
{
    if (now)
        *now = (time_t)seconds();
    return (time_t)seconds();
}

int metered_gettimeofday(struct timeval *now)
{
    if (now)
        *now = (struct timeval){(time_t)seconds(), nanoseconds() / PER_MICROSECOND};
    return 0;
}

int metered_clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){.tv_sec = (time_t)seconds(), .tv_nsec = nanoseconds()};
    return 0;
}

/* The same three in a 32-bit program with a 64-bit time_t, where every field takes 64 bits. */
int64_t metered___time64(int64_t *now)
{
    if (now)
        *now = seconds();
    return seconds();
}

int metered___gettimeofday64(int64_t *now)
{
    if (now) {
        now[0] = seconds();
        now[1] = nanoseconds() / PER_MICROSECOND;
    }
    return 0;
}

int metered___clock_gettime64(clockid_t clock, int64_t *now)
{
    (void)clock;
    now[0] = seconds();
    now[1] = nanoseconds();
    return 0;
}

/* Preloaded into the driver, it makes CPU time go in ticks of 10 ms, as it does under gVisor. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = syscall(SYS_clock_gettime, clock, now);

    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        now->tv_nsec -= now->tv_nsec % 10000000;
    return status;
}

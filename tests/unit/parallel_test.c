/* Tests of the pool of threads. */
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/base.h"
#include "unit.h"

/* Takes long enough for any other thread to get a task too. */
static bool runs_on(void *thread, size_t index)
{
    (void)index;
    usleep(1000);
    return pthread_equal(pthread_self(), *(pthread_t *)thread);
}

/* Two jobs, each a thread with gcc, cc1 and as, would be 8 processes and leave none for a shell. */
TEST(the_usual_number_of_jobs_fits_the_limit_on_processes)
{
    pthread_t self = pthread_self();
    struct rlimit usual;

    CHECK(getrlimit(RLIMIT_NPROC, &usual) == 0);
    CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){8, usual.rlim_max}) == 0);

    bool alone = parallel_for(50, 0, runs_on, &self);

    CHECK(setrlimit(RLIMIT_NPROC, &usual) == 0);
    CHECK(alone);
}

/* Fork handlers that hold the heap's lock, and that run after all of the program's. */
#include "fork.h"

#include "process.h"

/*
 * After our handler, glibc's fork takes the lock on its list of streams, whose holder may be
 * waiting for a thread that wants memory. So we take that one first. musl has none of these.
 */
void _IO_list_lock(void) __attribute__((weak));
void _IO_list_unlock(void) __attribute__((weak));
void _IO_list_resetlock(void) __attribute__((weak));

/* The lock is held across a fork, so that the child gets a heap that no thread was changing. */
static void before_fork(void)
{
    if (_IO_list_lock)
        _IO_list_lock();
    pthread_mutex_lock(&heap_lock);
    place = FORKING;
}

static void after_fork(void)
{
    place = OUTSIDE;
    pthread_mutex_unlock(&heap_lock);
    if (_IO_list_unlock)
        _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    if (usage)
        claim_row();
    place = OUTSIDE;
    pthread_mutex_unlock(&heap_lock);
    if (_IO_list_resetlock)
        _IO_list_resetlock();
}

/*
 * Handlers prepare for a fork in the reverse order of their registration. Ours must come last,
 * or it would hold the lock while another waits for a thread that wants memory. So it is
 * registered before any other, even one from a library whose constructor runs before ours.
 */
#ifdef __GLIBC__
EXPORTED int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                               void *library);

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *library)
{
    watch_forks();
    return NEXT(__register_atfork)(prepare, parent, child, library);
}
#else
EXPORTED int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    watch_forks();
    return NEXT(pthread_atfork)(prepare, parent, child);
}
#endif

__attribute__((constructor)) void watch_forks(void)
{
    static bool started;

    if (started)
        return;
    started = true;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* What the shim must put itself in front of, beside malloc. */
#include "preload.h"

#include "../worker/worker.h"

/* ---- Signals ---- */

/* Stands between the program and its signal handlers, to see whose fault it is that it ends. */

static bool allocator_is_running(void)
{
    return usage && called != CALLED_NOTHING && !in_handler;
}

static void blame_allocator(end_t end)
{
    usage->at_fault = true;
    usage->function = (uint8_t)called;
    status->end = end;
    record_stack();
}

/* On a fatal signal, the program dies as it would have. The shim calls this for a bad pointer. */
void end_program(end_t end)
{
    int number = (int)status->code;
    sigset_t signals;

    if (end == END_BAD_POINTER)
        blame_allocator(end);
    signal(number, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    _exit(128 + number);
}

/* The thread that calls exit runs this. Another may be in the allocator, quite innocently. */
__attribute__((destructor)) static void note_exit(void)
{
    if (allocator_is_running())
        blame_allocator(END_UNKNOWN);
    if (usage)
        usage->exited = true;
}

/* Whether this thread's own code caused the signal, which was not sent from elsewhere. */
static bool is_fault(int number, const siginfo_t *info)
{
    if (number != SIGABRT && !is_fault_signal(number))
        return false;
    return info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid());
}

static __typeof__(sigaction) *real_sigaction;
static struct sigaction actions[NSIG]; /* the handlers that pass_signal_on stands in for */

/* Every handler is called through this, so that none can hide a fault of the allocator's. */
static void pass_signal_on(int number, siginfo_t *info, void *context)
{
    bool was_in_handler = in_handler;

    if (allocator_is_running() && is_fault(number, info)) {
        status->code = (uint32_t)number;
        blame_allocator(END_SIGNAL);
    }
    if (usage && is_fault_signal(number))
        usage->saw_fault = true;
    in_handler = true;
    if (actions[number].sa_flags & SA_SIGINFO)
        actions[number].sa_sigaction(number, info, context);
    else
        actions[number].sa_handler(number);
    in_handler = was_in_handler;
}

static bool has_handler(const struct sigaction *action)
{
    return action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
           action->sa_sigaction != pass_signal_on;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    watch_signals();
    if (number <= 0 || number >= NSIG)
        return real_sigaction(number, action, old);

    struct sigaction before = actions[number], ours;

    if (has_handler(action)) {
        actions[number] = *action;
        ours = *action;
        ours.sa_sigaction = pass_signal_on;
        ours.sa_flags |= SA_SIGINFO;
        action = &ours;
    }
    if (real_sigaction(number, action, old) != 0)
        return -1;
    if (old && old->sa_sigaction == pass_signal_on) {
        old->sa_handler = before.sa_handler;
        old->sa_flags = (old->sa_flags & ~SA_SIGINFO) | (before.sa_flags & SA_SIGINFO);
    }
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;

    if (sigaction(number, &action, &old) != 0)
        return SIG_ERR;
    return old.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESTART);
}

/* What glibc makes of signal() in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

__attribute__((constructor)) void watch_signals(void)
{
    static bool started;

    if (started)
        return;
    started = true;
    real_sigaction = NEXT(sigaction);
    catch_crashes(end_program);
}

/* ---- Forks ---- */

/* Fork handlers that hold the heap's lock, and that run after all of the program's. */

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
    heap_close();
}

static void after_fork(void)
{
    heap_open(false);
    if (_IO_list_unlock)
        _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    heap_open(true);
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

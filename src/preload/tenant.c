/* One process's heap: how it is started, locked, kept across a fork, and blamed for a crash. */
#include "tenant.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "../../config.h"

/* The function that one of ours stands in front of. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

typedef enum { OUTSIDE, INSIDE, FORKING } place_t;

static _Thread_local place_t place __attribute__((tls_model("initial-exec")));
static _Thread_local place_t place_before __attribute__((tls_model("initial-exec")));
/* A signal handler of the program's is running, on top of whatever this thread was doing. */
static _Thread_local bool in_handler __attribute__((tls_model("initial-exec")));
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static tenancy_t *tenancy;
static tenant_t unlisted; /* for a process that the driver has no room for, or has not outlived */
static size_t heap_limit;

tenant_t *tenant;
volatile status_t *status = &unlisted.status; /* where crash.c writes */

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* this library's start */

static void start_watching(void);

/* A forked child inherits its parent's heap, and so its peaks. */
static void sign_in(void)
{
    uint32_t number = tenancy ? atomic_fetch_add(&tenancy->count, 1) : MOST_TENANTS;
    uint64_t peak_payload = tenant ? tenant->peak_payload : 0;

    tenant = number < MOST_TENANTS ? &tenancy->tenants[number] : &unlisted;
    tenant->peak_payload = peak_payload;
    tenant->library = (uintptr_t)__ehdr_start;
    status = &tenant->status;
    program_name(tenant->name);
}

static void start_heap(void)
{
    tenancy = shared_attach();
    sign_in();
    start_watching();
    heap_limit = tenancy ? (size_t)tenancy->heap_limit : MAX_HEAP;
    mem_start(&(mem_setup_t){.limit = heap_limit, .poisoned = tenancy && tenancy->poison});
    tenant->since = coarse_seconds();
    strcpy(tenant->function, "mm_init"); /* NOLINT: it fits */
    if (mem_report(0)->system_error || !allocator_init()) {
        status->end = mem_report(0)->system_error ? END_SYSTEM : END_INIT_FAILED;
        heap_limit = 0;
    }
}

size_t tenant_heap_limit(void)
{
    return heap_limit;
}

bool tenant_enter(const char *function)
{
    if (place == INSIDE)
        return false;
    if (place == OUTSIDE)
        pthread_mutex_lock(&lock);
    place_before = place;
    place = INSIDE;
    in_handler = false; /* or else a handler calls us, and what happens now is ours all the same */
    if (!tenant)
        start_heap();
    tenant->calls++;
    tenant->since = coarse_seconds();
    memcpy(tenant->function, function, strlen(function) + 1);
    return true;
}

void tenant_leave(void)
{
    tenant->function[0] = '\0';
    tenant->at_fault = false; /* if there was a fault, the program's handler has mended it */
    status->heap_peak = mem_report(0)->peak;
    place = place_before;
    if (place == OUTSIDE)
        pthread_mutex_unlock(&lock);
}

/* ---- Whose fault it is that the process ends ---- */

static bool allocator_is_running(void)
{
    return tenant && place == INSIDE && !in_handler;
}

static void blame_allocator(end_t end)
{
    tenant->at_fault = true;
    status->end = end;
    record_stack();
}

/* On a fatal signal, the program dies as it would have. The shim calls this for a bad pointer. */
void tenant_die(end_t end)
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
    if (tenant)
        tenant->exited = true;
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
    if (tenant && is_fault_signal(number))
        tenant->saw_fault = true;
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
    start_watching();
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

    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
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

/* ---- Forks ---- */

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
    pthread_mutex_lock(&lock);
    place = FORKING;
}

static void after_fork(void)
{
    place = OUTSIDE;
    pthread_mutex_unlock(&lock);
    if (_IO_list_unlock)
        _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    if (tenant)
        sign_in();
    place = OUTSIDE;
    pthread_mutex_unlock(&lock);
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
    start_watching();
    return NEXT(__register_atfork)(prepare, parent, child, library);
}
#else
EXPORTED int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    start_watching();
    return NEXT(pthread_atfork)(prepare, parent, child);
}
#endif

/* Runs before the program has set any handler, of a signal or of a fork. */
__attribute__((constructor)) static void start_watching(void)
{
    static bool started;

    if (started)
        return;
    started = true;
    real_sigaction = NEXT(sigaction);
    catch_crashes(tenant_die);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

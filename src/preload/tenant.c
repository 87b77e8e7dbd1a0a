#include "tenant.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "../../config.h"

typedef enum { OUTSIDE, INSIDE, FORKING } place_t;

static _Thread_local place_t place __attribute__((tls_model("initial-exec")));
static _Thread_local place_t place_before __attribute__((tls_model("initial-exec")));
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static tenancy_t *tenancy;
static tenant_t unlisted; /* for a process that the driver has no room for, or has not outlived */
static size_t heap_limit;

tenant_t *tenant;
volatile status_t *status; /* where crash.c writes */

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* this library's start */

/* A forked child inherits its parent's heap, and so its peaks. */
static void sign_in(void)
{
    uint32_t number = tenancy ? atomic_fetch_add(&tenancy->count, 1) : MOST_PROCESSES;
    uint64_t peak_payload = tenant ? tenant->peak_payload : 0;

    tenant = number < MOST_PROCESSES ? &tenancy->tenants[number] : &unlisted;
    tenant->peak_payload = peak_payload;
    tenant->library = (uintptr_t)__ehdr_start;
    status = &tenant->status;
    program_name(tenant->name);
}

static void start_heap(void)
{
    tenancy = shared_attach();
    sign_in();
    catch_crashes();
    heap_limit = tenancy ? (size_t)tenancy->heap_limit : MAX_HEAP;
    mem_start(&(mem_setup_t){.limit = heap_limit, .poisoned = tenancy && tenancy->poison});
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
    if (!tenant)
        start_heap();
    tenant->calls++;
    memcpy(tenant->function, function, strlen(function) + 1);
    return true;
}

void tenant_leave(void)
{
    tenant->function[0] = '\0';
    status->heap_peak = mem_report(0)->peak;
    place = place_before;
    if (place == OUTSIDE)
        pthread_mutex_unlock(&lock);
}

/* crash.c calls this on a fatal signal, of which the program then dies as it would have. */
void end_pass(end_t end)
{
    int number = (int)status->code;
    sigset_t signals;

    signal(number, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    if (place == INSIDE) {
        status->end = end;
        record_stack();
    }
    raise(number);
    _exit(128 + number);
}

/* The lock is held across a fork, so that the child gets a heap that no thread was changing. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    place = FORKING;
}

static void after_fork(void)
{
    place = OUTSIDE;
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    if (tenant)
        sign_in();
    after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

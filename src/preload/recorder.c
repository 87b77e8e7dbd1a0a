/* Stands between a real program and its own malloc, and logs each call. */
#include "preload.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_LOGGED UINT32_MAX

static recording_t *recording; /* NULL in a process that is not being recorded */

/* How deep this thread is in the real functions. musl's calloc calls malloc, which is no event. */
static PER_THREAD unsigned depth;

static struct {
    __typeof__(malloc) *malloc, *valloc, *pvalloc;
    __typeof__(calloc) *calloc, *aligned_alloc, *memalign;
    __typeof__(realloc) *realloc;
    __typeof__(free) *free;
    __typeof__(posix_memalign) *posix_memalign;
} real;

/* Returns the event's number, or NOT_LOGGED. */
static uint32_t log_event(event_kind_t kind, const void *address, size_t size, uint32_t begin)
{
    if (!recording || depth || recording->count > recording->capacity)
        return NOT_LOGGED;

    uint64_t number = atomic_fetch_add(&recording->count, 1);

    if (number >= recording->capacity)
        return NOT_LOGGED;

    event_t *event = &recording->events[number];

    event->address = (uintptr_t)address;
    event->size = size;
    event->begin = begin;
    atomic_store_explicit(&event->kind, kind, memory_order_release);
    return (uint32_t)number;
}

static void stop_in_child(void)
{
    recording = NULL;
}

static bool is_wanted(const recording_t *shared)
{
    if (*shared->wanted)
        return program_is_called(shared->wanted);
    return getppid() == shared->driver;
}

/* The first process to ask owns the log, and still does after an exec. */
static bool become_owner(recording_t *shared)
{
    int32_t nobody = 0;

    atomic_compare_exchange_strong(&shared->owner, &nobody, getpid());
    return shared->owner == getpid();
}

/* Starts recording this process, or else lists its name among those passed over. */
static void claim(recording_t *shared)
{
    if (is_wanted(shared) && become_owner(shared)) {
        pthread_atfork(NULL, NULL, stop_in_child);
        recording = shared;
        log_event(EVENT_EXEC, NULL, 0, 0);
        return;
    }

    uint32_t number = atomic_fetch_add(&shared->passed_over, 1);

    if (number < MOST_PROCESSES)
        program_name(shared->others[number]);
}

#define LOOK_UP(name) real.name = NEXT(name)

/* Other libraries may allocate before our constructor runs, so every wrapper calls this too. */
__attribute__((constructor)) static void start(void)
{
    static bool started;

    if (started)
        return;
    started = true;
    LOOK_UP(malloc), LOOK_UP(calloc), LOOK_UP(realloc), LOOK_UP(free), LOOK_UP(posix_memalign);
    LOOK_UP(aligned_alloc), LOOK_UP(memalign), LOOK_UP(valloc), LOOK_UP(pvalloc);

    recording_t *shared = shared_attach();

    if (shared)
        claim(shared);
}

static void *obtained_aligned(void *payload, size_t size, size_t alignment)
{
    if (payload)
        log_event(EVENT_MALLOC, payload, size, (uint32_t)alignment);
    return payload;
}

static void *obtained(event_kind_t kind, void *payload, size_t size)
{
    if (payload)
        log_event(kind, payload, size, 0);
    return payload;
}

static void *come_back(void *payload)
{
    depth--;
    return payload;
}

/* dlsym may itself ask for memory, and manages without. */
#define FORWARD(name, ...) (start(), depth++, come_back(real.name ? real.name(__VA_ARGS__) : NULL))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED void *malloc(size_t size)
{
    return obtained(EVENT_MALLOC, FORWARD(malloc, size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return obtained(EVENT_CALLOC, FORWARD(calloc, count, size), count * size);
}

EXPORTED void free(void *payload)
{
    start();
    if (payload && real.free) {
        log_event(EVENT_FREE, payload, 0, 0);
        real.free(payload);
    }
}

EXPORTED void *realloc(void *payload, size_t size)
{
    start();

    uint32_t begin = log_event(EVENT_REALLOC_BEGIN, payload, 0, 0);
    void *moved = FORWARD(realloc, payload, size);

    if (begin != NOT_LOGGED)
        log_event(EVENT_REALLOC_END, moved, size, begin);
    return moved;
}

EXPORTED int posix_memalign(void **payload, size_t alignment, size_t size)
{
    start();
    depth++;

    int error = real.posix_memalign(payload, alignment, size);

    depth--;
    if (!error)
        obtained_aligned(*payload, size, alignment);
    return error;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return obtained_aligned(FORWARD(aligned_alloc, alignment, size), size, alignment);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return obtained_aligned(FORWARD(memalign, alignment, size), size, alignment);
}

EXPORTED void *valloc(size_t size)
{
    return obtained_aligned(FORWARD(valloc, size), size, (size_t)getpagesize());
}

EXPORTED void *pvalloc(size_t size)
{
    return obtained_aligned(FORWARD(pvalloc, size), size, (size_t)getpagesize());
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

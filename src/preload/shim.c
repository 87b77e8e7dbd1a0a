/* mdriver exec, from inside: a lab allocator as a real program's malloc. */
#include "preload.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../config.h"
#include "../worker/worker.h"

/* ---- The process ---- */

PER_THREAD called_t called;
PER_THREAD bool in_handler;

static usage_t unlisted; /* for a process that the driver has no room for, or has not outlived */

static usage_table_t *usage_table; /* NULL if the driver is gone */
usage_t *usage;
volatile status_t *status = &unlisted.status; /* where crash.c writes */

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* this library's start */

/* Takes a new row for this process. A forked child inherits its parent's heap, and so its peak. */
static void claim_row(void)
{
    usage_t *row = &unlisted;

    if (usage_table) {
        uint32_t number = atomic_fetch_add(&usage_table->count, 1);

        if (number < MOST_ROWS)
            row = &usage_table->rows[number];
    }
    if (usage)
        row->peak_payload = usage->peak_payload;
    usage = row;
    usage->library = (uintptr_t)__ehdr_start;
    status = &usage->status;
    program_name(usage->name);
}

/* ---- The heap ---- */

enum { GRAIN = 16 };

/* Of a payload. There is room for one for every GRAIN bytes of the heap. */
typedef struct {
    uint32_t size, offset;
} note_t;

#ifndef USES_PAGES
#define USES_PAGES 0 /* the driver says, when it links the shim */
#endif

static bool is_thread_safe;
static note_t *notes;
static uint16_t *short_notes;
static size_t span; /* how far from the heap's start a payload can be; 0 if mm_init failed */

static void *zeros(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (pages == MAP_FAILED)
        mem_state.system_error = errno;
    return pages;
}

static void start_heap(void)
{
    mem_setup_t setup = {.limit = MAX_HEAP};

    usage_table = shared_attach();
    claim_row();
    watch_signals();
    watch_forks();
    if (usage_table) {
        setup.limit = (size_t)usage_table->heap_limit;
        setup.poisoned = usage_table->poison;
    }
    setup.region = mm_init_region != NULL;
    if (USES_PAGES) {
        setup.map_start = (setup.limit / MEM_GUARD_BYTES + 2) * MEM_GUARD_BYTES;
        setup.map_end = 3 * setup.map_start;
    }
    span = USES_PAGES ? setup.map_end : setup.limit;
    mem_start(&setup);
    notes = zeros((span / GRAIN + 1) * sizeof *notes);
    short_notes = zeros((span / GRAIN + 1) * sizeof *short_notes);
    usage->function = CALLED_INIT;
    if (mem_state.system_error || !allocator_init()) {
        status->end = mem_state.system_error ? END_SYSTEM : END_INIT_FAILED;
        span = 0;
    }
    if (usage_table && usage_table->is_thread_safe && !mm_init_region)
        __atomic_store_n(&is_thread_safe, true, __ATOMIC_RELEASE);
}

/* ---- The simulated memory, which threads share as they do the real system's ---- */

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;

/* The allocator's calls are renamed to these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define IN_TURN(type, name, parameters, call)                                                      \
    type shim_##name parameters                                                                    \
    {                                                                                              \
        int saved = errno;                                                                         \
        pthread_mutex_lock(&memory_lock);                                                          \
        type result = call;                                                                        \
        if (called == CALLED_FREE) /* which must leave errno alone */                              \
            errno = saved;                                                                         \
        if (!mm_init_region)                                                                       \
            status->heap_peak = mem_state.peak;                                                    \
        pthread_mutex_unlock(&memory_lock);                                                        \
        return result;                                                                             \
    }

/* clang-format off */
IN_TURN(void *, mem_sbrk, (intptr_t n), mem_sbrk(n))
IN_TURN(void *, mem_sbrk_int, (int n), mem_sbrk(n))
IN_TURN(void *, mem_map, (size_t n), mem_map(n))
IN_TURN(void *, mem_remap, (void *at, size_t old, size_t n), mem_remap(at, old, n))
IN_TURN(int, mem_unmap, (void *at, size_t n), (mem_unmap(at, n), 0))
IN_TURN(void *, simulated_sbrk, (intptr_t n), simulated_sbrk(n))
IN_TURN(int, simulated_brk, (void *end), simulated_brk(end))
IN_TURN(void *, simulated_mmap, (void *at, size_t n, int p, int f, int file, off_t o), simulated_mmap(at, n, p, f, file, o))
IN_TURN(void *, simulated_mmap64, (void *at, size_t n, int p, int f, int file, int64_t o), simulated_mmap64(at, n, p, f, file, o))
IN_TURN(int, simulated_munmap, (void *at, size_t n), simulated_munmap(at, n))
IN_TURN(void *, simulated_mremap, (void *at, size_t old, size_t n, int f), simulated_mremap(at, old, n, f))
void *shim_memcpy(void *to, const void *from, size_t n) { return memmove(to, from, n); }
void *shim_mempcpy(void *to, const void *from, size_t n) { return (char *)memmove(to, from, n) + n; }
/* clang-format on */

/* ---- Entering the allocator ---- */

typedef enum {
    ALONE,        /* there is no other thread, or all are kept out for a fork */
    LOCKED,       /* one at a time */
    SIDE_BY_SIDE, /* the allocator sees to its own safety */
    REFUSED       /* this thread is in the allocator already: its printf or assert wants memory */
} way_t;

extern char __libc_single_threaded __attribute__((weak)); /* musl has none */

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static PER_THREAD bool is_forking;
static atomic_bool is_closed;
static int64_t live_payload;

/* Side by side, each thread counts on a cache line of its own, and reports now and then. */
static struct tally {
    _Alignas(64) atomic_int inside;
    int64_t calls, payload;
} tallies[64];

static PER_THREAD struct tally *tally;

static void enter_side_by_side(void)
{
    enum { CALLS_IN_REPORT = 64 };
    static atomic_uint threads;

    if (!tally)
        tally = &tallies[threads++ % (sizeof tallies / sizeof *tallies)];
    for (tally->inside++; is_closed; tally->inside++) {
        tally->inside--;
        pthread_mutex_lock(&heap_lock);
        pthread_mutex_unlock(&heap_lock);
    }
    if (__atomic_add_fetch(&tally->calls, 1, __ATOMIC_RELAXED) % CALLS_IN_REPORT == 0)
        __atomic_add_fetch(&usage->calls, CALLS_IN_REPORT, __ATOMIC_RELAXED);
}

static inline way_t heap_enter(called_t function)
{
    way_t way = ALONE;

    if (called != CALLED_NOTHING)
        return REFUSED;
    if (!(&__libc_single_threaded && __libc_single_threaded) && !is_forking)
        way = __atomic_load_n(&is_thread_safe, __ATOMIC_ACQUIRE) ? SIDE_BY_SIDE : LOCKED;
    if (way == SIDE_BY_SIDE)
        enter_side_by_side();
    if (way == LOCKED)
        pthread_mutex_lock(&heap_lock);
    in_handler = false; /* or else a handler calls us, and what happens now is ours all the same */
    if (!usage) {
        called = CALLED_INIT;
        start_heap();
    }
    called = function;
    if (way != SIDE_BY_SIDE) {
        usage->calls++;
        usage->function = (uint8_t)function;
    }
    return way;
}

static inline void heap_leave(way_t way)
{
    called = CALLED_NOTHING;
    if (way == SIDE_BY_SIDE) {
        tally->inside--;
        return;
    }
    usage->function = CALLED_NOTHING;
    usage->at_fault = false; /* if there was a fault, the program's handler has mended it */
    if (way == LOCKED)
        pthread_mutex_unlock(&heap_lock);
}

void heap_close(void)
{
    pthread_mutex_lock(&heap_lock);
    is_forking = true;
    is_closed = true;
    for (size_t i = 0; i < sizeof tallies / sizeof *tallies; i++)
        while (tallies[i].inside > 0)
            sched_yield();
}

void heap_open(bool in_child)
{
    for (size_t i = 0; in_child && i < sizeof tallies / sizeof *tallies; i++)
        tallies[i].inside = 0; /* of threads that were about to be turned back */
    if (in_child && usage)
        claim_row();
    is_closed = false;
    is_forking = false;
    pthread_mutex_unlock(&heap_lock);
}

static inline void count_payload(way_t way, int64_t change)
{
    enum { BYTES_IN_REPORT = 4096 };
    int64_t live;

    if (way != SIDE_BY_SIDE)
        live = live_payload += change;
    else if (llabs(__atomic_add_fetch(&tally->payload, change, __ATOMIC_RELAXED)) < BYTES_IN_REPORT)
        return;
    else
        live = __atomic_add_fetch(&live_payload,
                                  __atomic_exchange_n(&tally->payload, 0, __ATOMIC_RELAXED),
                                  __ATOMIC_RELAXED);
    if (live > (int64_t)usage->peak_payload)
        usage->peak_payload = (uint64_t)live;
}

/* ---- malloc and its kin ---- */

/*
 * The C library's malloc, over a lab allocator. What the allocator does not know about a block is
 * kept in a table outside the heap, so that it costs no utilization.
 *
 *     | offset | size ...      |
 *     ^        ^ what the program gets: aligned
 *     what the allocator gave
 */

enum { SPARE_BYTES = 1 << 16 };
enum { LARGEST = INT32_MAX - (1 << 20) }; /* many allocators keep sizes in an int */

static _Atomic size_t natural = GRAIN; /* the alignment that the allocator has always kept to */

/* For the allocator's own printing. Each block has its size in the GRAIN bytes before it. */
static _Alignas(GRAIN) char spare[SPARE_BYTES];
static _Atomic size_t spare_used;

static void *from_spare(size_t size)
{
    size_t room = size < SPARE_BYTES ? (size / GRAIN + 2) * GRAIN : SIZE_MAX;
    size_t start = room <= SPARE_BYTES ? atomic_fetch_add(&spare_used, room) : SPARE_BYTES;

    if (start >= SPARE_BYTES || room > SPARE_BYTES - start)
        return NULL;
    memcpy(spare + start, &size, sizeof size);
    return spare + start + GRAIN;
}

static inline size_t place_of(const void *payload)
{
    return (uintptr_t)payload - (uintptr_t)mem_state.start;
}

static inline bool is_ours(const void *payload)
{
    return place_of(payload) < span;
}

/* A short note is the size alone, or 0. Most fit, and so take less of the program's cache. */
static inline note_t note_of(const void *payload)
{
    size_t index = place_of(payload) / GRAIN;

    return short_notes[index] ? (note_t){short_notes[index], 0} : notes[index];
}

static size_t size_of(const char *payload)
{
    size_t size = is_ours(payload) ? note_of(payload).size : 0;

    if ((uintptr_t)payload - (uintptr_t)spare < SPARE_BYTES)
        memcpy(&size, payload - GRAIN, sizeof size);
    return size;
}

/* The extra bytes to ask for, so that the payload can be moved up to this alignment. */
static inline size_t slack_for(size_t alignment)
{
    size_t known = natural;

    return alignment > known ? alignment - known : 0;
}

/* Whether that slack is enough for this block. If not, less is expected from now on. */
static inline bool is_natural(const char *raw, size_t alignment, size_t slack)
{
    if ((-(uintptr_t)raw & (alignment - 1)) <= slack)
        return true;
    for (size_t known = natural; (uintptr_t)raw % known; natural = known)
        known /= 2;
    return false;
}

/* Side by side, the list of mapped pages may be changing, so only the break is looked at. */
static inline bool is_in_heap(way_t way, const char *payload, size_t size)
{
    if (!is_ours(payload))
        return false;
    if (place_of(payload) + size <= mem_state.size)
        return true;
    return USES_PAGES && (way == SIDE_BY_SIDE || mem_holds(payload, size));
}

/* Notes the block and returns its payload. A block outside the heap ends the program. */
static inline void *hand_out(way_t way, char *raw, size_t offset, size_t size)
{
    char *payload = raw + offset;
    size_t place = place_of(payload);

    if (!is_in_heap(way, payload, size)) {
        status->address = (uintptr_t)raw;
        status->code = SIGABRT;
        end_program(END_BAD_POINTER);
    }
    if (offset == 0 && size <= UINT16_MAX) {
        short_notes[place / GRAIN] = (uint16_t)size;
    } else {
        short_notes[place / GRAIN] = 0;
        notes[place / GRAIN] = (note_t){(uint32_t)size, (uint32_t)offset};
    }
    if (mm_init_region && place + size > status->heap_peak) /* a region is as large as its use */
        status->heap_peak = place + size;
    count_payload(way, (int64_t)size);
    return payload;
}

static inline bool is_possible(size_t size, size_t alignment)
{
    return span && size <= LARGEST && alignment <= LARGEST - size;
}

/* Gets a block from the allocator, and aligns the payload within it. */
static inline void *obtain(way_t way, size_t size, size_t alignment)
{
    while (is_possible(size, alignment)) {
        size_t slack = slack_for(alignment);
        char *raw = mm_malloc(size + slack);

        if (!raw)
            break;
        if (is_natural(raw, alignment, slack))
            return hand_out(way, raw, -(uintptr_t)raw & (alignment - 1), size);
        mm_free(raw); /* from now on, every request has room to be moved up */
    }
    return NULL;
}

/* Where the allocator is not known to keep blocks aligned, its realloc is given room to spare. */
static void *resize(way_t way, char *payload, size_t size)
{
    note_t old = note_of(payload);
    size_t slack = old.offset > slack_for(GRAIN) ? old.offset : slack_for(GRAIN);
    size_t kept = size < old.size ? size : old.size;

    if (!is_possible(size, slack))
        return NULL;

    char *raw = mm_realloc(payload - old.offset, size + slack);

    if (!raw)
        return NULL;
    count_payload(way, -(int64_t)old.size);
    if (is_natural(raw, GRAIN, slack)) {
        size_t offset = -(uintptr_t)raw % GRAIN;

        if (offset != old.offset)
            memmove(raw + offset, raw + old.offset, kept);
        return hand_out(way, raw, offset, size);
    }

    void *moved = obtain(way, size, GRAIN);

    if (!moved)
        abort(); /* the old block is gone, and the new one is no use */
    memcpy(moved, raw + old.offset, kept);
    mm_free(raw);
    return moved;
}

/* Leaves the allocator, with errno as malloc would set it. */
static inline void *leave_with(way_t way, void *payload)
{
    if (!payload)
        __atomic_add_fetch(&usage->failures, 1, __ATOMIC_RELAXED);
    heap_leave(way);
    if (!payload)
        errno = ENOMEM;
    return payload;
}

__attribute__((always_inline)) static inline void *allocate(size_t alignment, size_t size)
{
    way_t way = heap_enter(CALLED_MALLOC);

    if (way == REFUSED)
        return from_spare(size);
    return leave_with(way, obtain(way, size ? size : 1, alignment));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED void *memalign(size_t alignment, size_t size)
{
    size_t power = GRAIN;

    while (power < alignment && power <= LARGEST)
        power *= 2;
    return allocate(power, size);
}

EXPORTED void *malloc(size_t size)
{
    return allocate(GRAIN, size);
}

EXPORTED void free(void *payload)
{
    way_t way = is_ours(payload) ? heap_enter(CALLED_FREE) : REFUSED;

    if (way == REFUSED)
        return;

    note_t note = note_of(payload);

    count_payload(way, -(int64_t)note.size);
    mm_free((char *)payload - note.offset);
    heap_leave(way);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX; /* which is refused, and counted as a failure */

    void *payload = allocate(GRAIN, bytes);

    if (payload)
        memset(payload, 0, bytes);
    return payload;
}

EXPORTED void *realloc(void *payload, size_t size)
{
    if (!payload)
        return memalign(GRAIN, size);
    if (size == 0) {
        free(payload);
        return NULL;
    }
    way_t way = mm_realloc && is_ours(payload) ? heap_enter(CALLED_REALLOC) : REFUSED;

    if (way != REFUSED)
        return leave_with(way, resize(way, payload, size));

    void *moved = memalign(GRAIN, size);

    if (!moved)
        return NULL;
    memcpy(moved, payload, size < size_of(payload) ? size : size_of(payload));
    free(payload);
    return moved;
}

EXPORTED size_t malloc_usable_size(void *payload)
{
    return size_of(payload);
}

EXPORTED int posix_memalign(void **payload, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;

    void *aligned = memalign(alignment, size);

    if (!aligned)
        return ENOMEM;
    *payload = aligned;
    return 0;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    return memalign(mem_pagesize(), size);
}

EXPORTED void *pvalloc(size_t size)
{
    if (size <= LARGEST)
        size = (size + mem_pagesize() - 1) & -mem_pagesize();
    return valloc(size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

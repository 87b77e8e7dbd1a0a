/* mdriver exec, from inside: a lab allocator as a real program's malloc. */
#include "preload.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../config.h"
#include "../worker/worker.h"

/* ---- The process ---- */

pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
PER_THREAD place_t place;
PER_THREAD bool in_handler;

static usage_t unlisted; /* for a process that the driver has no room for, or has not outlived */

static usage_table_t *usage_table; /* NULL if the driver is gone */
usage_t *usage;
volatile status_t *status = &unlisted.status; /* where crash.c writes */

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* this library's start */

void claim_row(void)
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

/* Starts one process's heap, and lets one thread at a time into the allocator. */

#ifndef USES_PAGES
#define USES_PAGES 0 /* the driver says, when it links the shim */
#endif

static PER_THREAD place_t place_before;
static size_t span; /* how far from the heap's start a payload can be; 0 if mm_init failed */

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
    usage->since = coarse_seconds();
    strcpy(usage->function, "mm_init"); /* NOLINT: it fits */
    if (!mem_state.system_error && allocator_init())
        return;
    status->end = mem_state.system_error ? END_SYSTEM : END_INIT_FAILED;
    span = 0;
}

/* A region's size is how far its payloads have reached, so it must be told where each ends. */
static void heap_note_end(const char *end)
{
    uint64_t reach = (uint64_t)(end - (char *)mem_heap_lo());

    if (mm_init_region && reach > status->heap_peak)
        status->heap_peak = reach;
}

/*
 * Takes the lock, and starts the heap on first use. Returns false, without the lock, if this
 * thread is in the allocator already: its printf or assert wants memory.
 */
static bool heap_enter(const char *function)
{
    if (place == INSIDE)
        return false;
    if (place == OUTSIDE)
        pthread_mutex_lock(&heap_lock);
    place_before = place;
    place = INSIDE;
    in_handler = false; /* or else a handler calls us, and what happens now is ours all the same */
    if (!usage)
        start_heap();
    usage->calls++;
    usage->since = coarse_seconds();
    memcpy(usage->function, function, strlen(function) + 1);
    return true;
}

static void heap_leave(void)
{
    usage->function[0] = '\0';
    usage->at_fault = false; /* if there was a fault, the program's handler has mended it */
    if (!mm_init_region)
        status->heap_peak = mem_state.peak;
    place = place_before;
    if (place == OUTSIDE)
        pthread_mutex_unlock(&heap_lock);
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

enum { GRAIN = 16, SPARE_BYTES = 1 << 16 };
enum { LARGEST = INT32_MAX - (1 << 20) }; /* many allocators keep sizes in an int */

typedef struct {
    uint32_t size, offset;
} note_t;

static note_t *notes;          /* one for every GRAIN bytes of the heap */
static size_t natural = GRAIN; /* the alignment that the allocator has always kept to */
static uint64_t live_payload;

/* For the allocator's own printing. Each block has its size in the GRAIN bytes before it. */
static _Alignas(GRAIN) char spare[SPARE_BYTES];
static size_t spare_used;

static void *from_spare(size_t size)
{
    if (size > SPARE_BYTES || spare_used + size + 2 * (size_t)GRAIN > SPARE_BYTES)
        return NULL;
    memcpy(spare + spare_used, &size, sizeof size);

    char *payload = spare + spare_used + GRAIN;

    spare_used += (size / GRAIN + 2) * GRAIN;
    return payload;
}

/* NULL for a pointer that is not from the allocator. */
static note_t *note_of(const void *payload)
{
    uintptr_t offset = (uintptr_t)payload - (uintptr_t)mem_heap_lo();

    if (!notes || offset >= span)
        return NULL;
    return &notes[offset / GRAIN];
}

static size_t size_of(const char *payload)
{
    size_t size = note_of(payload) ? note_of(payload)->size : 0;

    if ((uintptr_t)payload - (uintptr_t)spare < SPARE_BYTES)
        memcpy(&size, payload - GRAIN, sizeof size);
    return size;
}

/* The extra bytes to ask for, so that the payload can be moved up to this alignment. */
static size_t slack_for(size_t alignment)
{
    return alignment > natural ? alignment - natural : 0;
}

/* Whether the block is aligned as those before it were. If not, less is expected from now on. */
static bool is_natural(const char *raw)
{
    bool kept = (uintptr_t)raw % natural == 0;

    while ((uintptr_t)raw % natural)
        natural /= 2;
    return kept;
}

/* Notes the block and returns its payload. A block outside the heap ends the program. */
static void *hand_out(char *raw, size_t offset, size_t size)
{
    if (!note_of(raw + offset) || !mem_holds(raw + offset, size)) {
        status->address = (uintptr_t)raw;
        status->code = SIGABRT;
        end_program(END_BAD_POINTER);
    }
    *note_of(raw + offset) = (note_t){(uint32_t)size, (uint32_t)offset};
    heap_note_end(raw + offset + size);
    live_payload += size;
    if (live_payload > usage->peak_payload)
        usage->peak_payload = live_payload;
    return raw + offset;
}

/* Whether the allocator may be asked for this much. Maps the notes on first use. */
static bool is_possible(size_t size, size_t alignment)
{
    if (!notes && span) {
        notes = mmap(NULL, (span / GRAIN + 1) * sizeof *notes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (notes == MAP_FAILED)
            notes = NULL;
    }
    return notes && size <= LARGEST && alignment <= LARGEST - size;
}

/* Gets a block from the allocator, and aligns the payload within it. */
static void *obtain(size_t size, size_t alignment)
{
    if (!is_possible(size, alignment))
        return NULL;

    char *raw = mm_malloc(size + slack_for(alignment));

    if (!raw)
        return NULL;
    if (!is_natural(raw)) { /* from now on, every request has room to be moved up */
        mm_free(raw);
        return obtain(size, alignment);
    }
    return hand_out(raw, -(uintptr_t)raw % alignment, size);
}

static void give_back(char *payload)
{
    live_payload -= note_of(payload)->size;
    mm_free(payload - note_of(payload)->offset);
}

/* Where the allocator is not known to keep blocks aligned, its realloc is given room to spare. */
static void *resize(char *payload, size_t size)
{
    note_t old = *note_of(payload);
    size_t slack = old.offset > slack_for(GRAIN) ? old.offset : slack_for(GRAIN);
    size_t kept = size < old.size ? size : old.size;

    if (!is_possible(size, slack))
        return NULL;

    char *raw = mm_realloc(payload - old.offset, size + slack);

    if (!raw)
        return NULL;
    live_payload -= old.size;
    if (is_natural(raw)) {
        size_t offset = -(uintptr_t)raw % GRAIN;

        if (offset != old.offset)
            memmove(raw + offset, raw + old.offset, kept);
        return hand_out(raw, offset, size);
    }

    void *moved = obtain(size, GRAIN);

    if (!moved)
        abort(); /* the old block is gone, and the new one is no use */
    memcpy(moved, raw + old.offset, kept);
    mm_free(raw);
    return moved;
}

/* Leaves the allocator, with errno as malloc would set it. */
static void *leave_with(void *payload, int saved_errno)
{
    if (!payload)
        usage->failures++;
    heap_leave();
    errno = payload ? saved_errno : ENOMEM;
    return payload;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORTED void *memalign(size_t alignment, size_t size)
{
    int saved = errno;
    size_t power = GRAIN;

    while (power < alignment && power <= LARGEST)
        power *= 2;
    if (!heap_enter("mm_malloc"))
        return from_spare(size);
    return leave_with(obtain(size ? size : 1, power), saved);
}

EXPORTED void *malloc(size_t size)
{
    return memalign(GRAIN, size);
}

EXPORTED void free(void *payload)
{
    int saved = errno;

    if (!payload || !note_of(payload))
        return;
    if (!heap_enter("mm_free"))
        return;
    give_back(payload);
    heap_leave();
    errno = saved;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX; /* which is refused, and counted as a failure */

    void *payload = memalign(GRAIN, bytes);

    if (payload)
        memset(payload, 0, bytes);
    return payload;
}

EXPORTED void *realloc(void *payload, size_t size)
{
    int saved = errno;

    if (!payload)
        return memalign(GRAIN, size);
    if (size == 0) {
        free(payload);
        return NULL;
    }
    if (mm_realloc && note_of(payload) && heap_enter("mm_realloc"))
        return leave_with(resize(payload, size), saved);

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

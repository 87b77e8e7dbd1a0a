/* Starts one process's heap, and lets one thread at a time into the allocator. */
#include "heap.h"

#include <string.h>

#include "../../config.h"
#include "fork.h"
#include "signals.h"

#ifndef USES_PAGES
#define USES_PAGES 0 /* the driver says, when it links the shim */
#endif

static PER_THREAD place_t place_before;
static size_t limit;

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
    limit = USES_PAGES ? setup.map_end : setup.limit;
    mem_start(&setup);
    usage->since = coarse_seconds();
    strcpy(usage->function, "mm_init"); /* NOLINT: it fits */
    if (!mem_report(0)->system_error && allocator_init())
        return;
    status->end = mem_report(0)->system_error ? END_SYSTEM : END_INIT_FAILED;
    limit = 0;
}

void heap_note_end(const char *end)
{
    uint64_t reach = (uint64_t)(end - (char *)mem_heap_lo());

    if (mm_init_region && reach > status->heap_peak)
        status->heap_peak = reach;
}

size_t heap_limit(void)
{
    return limit;
}

bool heap_enter(const char *function)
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

void heap_leave(void)
{
    usage->function[0] = '\0';
    usage->at_fault = false; /* if there was a fault, the program's handler has mended it */
    if (!mm_init_region)
        status->heap_peak = mem_report(0)->peak;
    place = place_before;
    if (place == OUTSIDE)
        pthread_mutex_unlock(&heap_lock);
}

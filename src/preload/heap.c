/* Starts one process's heap, and lets one thread at a time into the allocator. */
#include "heap.h"

#include <string.h>

#include "../../config.h"
#include "fork.h"
#include "signals.h"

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
    limit = setup.limit;
    mem_start(&setup);
    usage->since = coarse_seconds();
    strcpy(usage->function, "mm_init"); /* NOLINT: it fits */
    if (!mem_report(0)->system_error && allocator_init())
        return;
    status->end = mem_report(0)->system_error ? END_SYSTEM : END_INIT_FAILED;
    limit = 0;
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
    status->heap_peak = mem_report(0)->peak;
    place = place_before;
    if (place == OUTSIDE)
        pthread_mutex_unlock(&heap_lock);
}

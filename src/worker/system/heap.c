/* What the worker adds to memlib. */
#include "heap.h"

#include "../ending.h"

static uint64_t reach; /* of a region's payloads, or of the mappings */

static void on_reset(void)
{
    if (status->phase != PHASE_INIT)
        end_pass(END_HEAP_RESET);
}

static void on_mapping(size_t offset, size_t size, bool mapped)
{
    uint64_t count = status->mapping_count;

    if (count >= mapping_limit(&orders))
        end_pass(END_MAPPED_TOO_OFTEN);
    shared.mappings[count] = (mapping_t){offset, size, (uint32_t)status->op, mapped};
    status->mapping_count = count + 1;
    if (count + 1 == orders.extras.fatal_mapping)
        end_pass(END_UNMAPPED_LIVE);
    if (mapped && offset + size > reach)
        reach = offset + size;
}

/* A timed pass has its heap faulted in first: page faults would be most of the time measured. */
void heap_start(pass_t pass)
{
    bool is_plain =
        pass == PASS_TIMED || pass == PASS_WARM_UP || pass == PASS_UNFILLED || pass == PASS_PAUSES;

    reach = 0;
    status->mapping_count = 0;
    mem_start(&(mem_setup_t){.limit = (size_t)orders.heap_limit,
                             .map_start = (size_t)orders.map_start,
                             .map_end = (size_t)orders.map_end,
                             .prefault = orders.foreign ? 0 : (size_t)orders.extras.prefault,
                             .guarded = !is_plain && !orders.lenient && !orders.region,
                             .lenient = orders.lenient,
                             .only_grows = orders.only_grows,
                             .region = orders.region,
                             .file = orders.carried_bytes ? HEAP_FILE : 0,
                             .piece_size = (size_t)orders.heap_piece_size,
                             .poisoned = orders.poison,
                             .on_reset = on_reset,
                             .on_mapping = on_mapping});
    status->heap_start = (uintptr_t)mem_heap_lo();
    if (mem_report(0)->system_error)
        end_pass(END_SYSTEM);
}

void heap_note_payload(const char *payload, uint64_t size)
{
    uint64_t end = (uintptr_t)payload - (uintptr_t)mem_heap_lo() + size;

    if (orders.region && size && end > reach && in_heap(payload, size))
        reach = end;
}

uint64_t heap_size(void)
{
    return orders.region ? reach : mem_heapsize();
}

uint64_t heap_break(void)
{
    return (uintptr_t)mem_heap_hi() + 1 - (uintptr_t)mem_heap_lo();
}

uint64_t heap_watched_bytes(void)
{
    enum { NEXT_BLOCK = 256 }; /* in a region, the header that follows the last payload */

    if (orders.region)
        return reach + NEXT_BLOCK;
    return orders_have_break(&orders) ? heap_break() : reach;
}

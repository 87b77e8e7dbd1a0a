/* The log of accesses, and the table of sites that gives each one its stack. */
#include "accesses.h"

#include <string.h>

#include "ending.h"
#include "map.h"
#include "system/heap.h"

enum { DEEPEST = 64, MOST_GLOBAL_BYTES = 1 << 16 };

static uint64_t count, last_store; /* the second is where the latest store's words begin */
static uint16_t callers[DEEPEST];
static size_t depth, site_count;

static uint16_t site_of(void *code)
{
    uint64_t address = (uintptr_t)code - 1; /* the byte before a return address is in the call */
    uint64_t caller = depth > 0 && depth <= DEEPEST ? callers[depth - 1] : 0;
    size_t slot = (size_t)(address * 31 + caller * 7919) % SITE_COUNT;

    for (;; slot = (slot + 1) % SITE_COUNT) {
        site_t *site = &shared.sites[slot];

        if (slot == 0)
            continue;
        if (!site->code && site_count >= SITE_COUNT / 2)
            return 0;
        if (!site->code) {
            *site = (site_t){address, caller};
            site_count++;
        }
        if (site->code == address && site->caller == caller)
            return (uint16_t)slot;
    }
}

void accesses_enter(void *code)
{
    if (orders.extras.access_limit && depth < DEEPEST)
        callers[depth] = site_of(code);
    depth++;
}

void accesses_leave(void)
{
    depth--;
}

static bool is_ours(const char *address, size_t size)
{
    for (size_t i = 0; i < GLOBAL_SPANS; i++)
        if (address >= GLOBALS[i].start && address + size <= GLOBALS[i].end)
            return true;
    return in_heap(address, size);
}

static void append(access_t access)
{
    if (count == orders.extras.access_limit)
        end_pass(END_LOG_FULL);
    shared.accesses[count++] = access;
    status->access_count = count;
}

/* Logs the bytes a word at a time, with what they hold now. */
static void append_words(access_kind_t kind, const char *address, size_t size, uint16_t site)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        access_t access = {(uintptr_t)address + done, 0, sizeof(uint64_t), (uint16_t)kind, site};

        if (size - done < access.size)
            access.size = (uint32_t)(size - done);
        memcpy(&access.value, address + done, access.size);
        append(access);
    }
}

/* A hook runs before its store, so the value is taken at the hooks that follow. */
static void take_stored_values(void)
{
    for (uint64_t i = last_store; i < count && shared.accesses[i].kind == ACCESS_STORE; i++) {
        access_t *access = &shared.accesses[i];
        const char *address = (char *)(uintptr_t)access->address;

        if (is_ours(address, access->size))
            memcpy(&access->value, address, access->size);
    }
}

void accesses_log(access_kind_t kind, const void *address, size_t size, uint64_t value, void *code)
{
    if (orders.extras.hole_limit)
        map_note_access(address);
    if (!orders.extras.access_limit || (kind >= ACCESS_LOAD && !is_ours(address, size)))
        return;
    if (status->phase != PHASE_INIT && status->phase != PHASE_CALL)
        return;
    take_stored_values();
    if (kind >= ACCESS_STORE)
        last_store = count;
    if (kind == ACCESS_STORE)
        append_words(kind, address, size, site_of(code));
    else
        append(
            (access_t){(uintptr_t)address, value, (uint32_t)size, (uint16_t)kind, site_of(code)});
}

void accesses_start_pass(void)
{
    if (!orders.extras.access_limit)
        return;
    for (size_t i = 0; i < GLOBAL_SPANS && pass_number == 1; i++) {
        size_t size = (uintptr_t)GLOBALS[i].end - (uintptr_t)GLOBALS[i].start;

        if (size <= MOST_GLOBAL_BYTES)
            append_words(ACCESS_INITIAL, GLOBALS[i].start, size, 0);
    }
    append((access_t){.kind = ACCESS_START, .address = (uintptr_t)mem_heap_lo()});
}

void accesses_end_call(uint64_t returned)
{
    if (!orders.extras.access_limit)
        return;
    take_stored_values();
    last_store = count;
    append((access_t){.kind = ACCESS_DONE, .address = returned, .value = heap_watched_bytes()});
}

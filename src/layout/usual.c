/* Each assumption rests on a store that would make little sense otherwise. */
#include "layout/usual.h"

static bool returns_a_block(const log_t *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const access_t *access = &log->worker.shared.accesses[i];

        if (access->kind == ACCESS_DONE && access->address - log->heap_start < log->heap_bytes)
            return true;
    }
    return false;
}

/* A header of size 0 in the last word of a fresh chunk: then the chunk's start is a payload's. */
static format_t format_by_end_marker(const log_t *log)
{
    enum { SMALLEST_CHUNK = 32, FLAG_BITS = 7 };
    const access_t *accesses = log->worker.shared.accesses, *growth = NULL;

    for (const access_t *it = accesses; it < accesses + log->count; it++) {
        if (it->kind == ACCESS_GROW && it->address > log->heap_start && it->size >= SMALLEST_CHUNK)
            growth = it;
        if (!growth || it->kind != ACCESS_STORE || it->value > FLAG_BITS || it->size % 4)
            continue;
        if (it->address + it->size == growth->address + growth->size)
            return (format_t){.header = it->size,
                              .size_at = it->size,
                              .first = (uint32_t)(growth->address - log->heap_start),
                              .mask = ~(uint32_t)FLAG_BITS};
    }
    return (format_t){0};
}

/* An odd tag suggests a flag, and the same tag twice running a footer. */
format_t assume_usual_tags(format_t format, const log_t *log)
{
    enum { FIRST_CALLS = 3 };
    const access_t *accesses = log->worker.shared.accesses;
    bool stores_odd_tags = false, stores_twin_tags = false;
    bool has_blocks = returns_a_block(log);
    size_t calls = 0;
    uint64_t last_tag = 0;

    if (!format.header && !has_blocks && log_has_break(log))
        format = format_by_end_marker(log);
    if (!format.header || format.mask & 1)
        return format;
    for (size_t i = 0; i < log->count && calls < FIRST_CALLS; i++) {
        const access_t *access = &accesses[i];

        if (access->kind == ACCESS_DONE)
            calls++;
        if (access->kind != ACCESS_STORE || access->address - log->heap_start >= log->heap_bytes)
            continue;
        if (access->value == 0 || access->value > log->heap_bytes)
            continue;
        if (access->value & 1)
            stores_odd_tags = true;
        if (access->value == last_tag)
            stores_twin_tags = true;
        last_tag = access->value;
    }
    if (!format.use_mask && !format.below_mask && stores_odd_tags) {
        format.use_at = format.size_at;
        format.use_mask = format.in_use = 1;
    }
    if (!format.footer && stores_twin_tags && has_blocks)
        format.footer = format.header < 8 ? 4 : 8;
    return format;
}

#include "trace/scribe.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { FIRST_SLOTS = 1024 };

scribe_t scribe_start(trace_t *trace, const char *path, uint64_t limit, bool plain)
{
    return (scribe_t){.builder = builder_start(trace, path),
                      .limit = limit && limit < TRACE_MAX_OPS ? limit : TRACE_MAX_OPS,
                      .plain = plain,
                      .residents = allocate(FIRST_SLOTS, sizeof(resident_t)),
                      .slots = FIRST_SLOTS};
}

/* Neighbours in the heap start out as neighbours in the table, which keeps it in cache. */
static resident_t *slot_for(const scribe_t *scribe, uint64_t address)
{
    uint64_t scattered = (address >> 12) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    size_t mask = scribe->slots - 1, at = (size_t)(scattered + (address >> 4)) & mask;

    while (scribe->residents[at].address && scribe->residents[at].address != address)
        at = (at + (size_t)(scattered >> 8 | 1)) & mask;
    return &scribe->residents[at];
}

static void double_slots(scribe_t *scribe)
{
    resident_t *old = scribe->residents;
    size_t count = scribe->slots;

    scribe->residents = allocate(scribe->slots *= 2, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].address)
            *slot_for(scribe, old[i].address) = old[i];
    free(old);
}

static void write_op(scribe_t *scribe, op_kind_t kind, uint32_t id, uint64_t size)
{
    uint32_t line = (uint32_t)scribe->builder.trace->op_count + TRACE_HEADER_NUMBERS + 1;

    builder_add(&scribe->builder, kind, (origin_t){line, id}, size);
}

/* A plain trace keeps room for the frees that it will end with. */
static bool has_room(scribe_t *scribe, uint64_t ops)
{
    uint64_t owed = scribe->plain ? scribe->live : 0;

    scribe->full |= scribe->builder.trace->op_count + owed + ops > scribe->limit;
    return !scribe->full;
}

static void retire(scribe_t *scribe, uint32_t id)
{
    if (id != NO_BLOCK && has_room(scribe, !scribe->plain)) {
        write_op(scribe, OP_FREE, id, 0);
        scribe->live--;
    }
}

uint32_t scribe_lift(scribe_t *scribe, uint64_t old)
{
    resident_t *slot = slot_for(scribe, old);
    uint32_t id = slot->address && slot->id >= scribe->freed_below ? slot->id : NO_BLOCK;

    slot->id = NO_BLOCK;
    return id;
}

static void lodge(scribe_t *scribe, uint32_t id, uint64_t address)
{
    resident_t *slot = slot_for(scribe, address);

    scribe->used += !slot->address;
    *slot = (resident_t){address, id};
    if (scribe->used > scribe->slots / 2)
        double_slots(scribe);
}

void scribe_allocate(scribe_t *scribe, op_kind_t kind, uint64_t address, uint64_t size)
{
    if (!address)
        return;
    retire(scribe, scribe_lift(scribe, address)); /* the log missed its free */
    if (!has_room(scribe, 1 + scribe->plain))
        return;
    write_op(scribe, scribe->plain ? OP_MALLOC : kind, scribe->next_id,
             size ? size : scribe->plain);
    lodge(scribe, scribe->next_id++, address);
    scribe->live++;
}

void scribe_free(scribe_t *scribe, uint64_t address)
{
    uint32_t id = scribe_lift(scribe, address);

    scribe->strangers += address && id == NO_BLOCK && !scribe->full;
    retire(scribe, id);
}

void scribe_settle(scribe_t *scribe, uint32_t id, uint64_t old, uint64_t address, uint64_t size)
{
    if (id == NO_BLOCK || id < scribe->freed_below) {
        scribe_allocate(scribe, OP_MALLOC, address, size);
    } else if (!size) {
        retire(scribe, id);
        scribe_allocate(scribe, OP_MALLOC, address, 0);
    } else if (!address) {
        lodge(scribe, id, old); /* it failed */
    } else {
        retire(scribe, scribe_lift(scribe, address));
        if (has_room(scribe, 1))
            write_op(scribe, OP_REALLOC, id, size);
        lodge(scribe, id, address);
    }
}

void scribe_realloc(scribe_t *scribe, uint64_t old, uint64_t address, uint64_t size)
{
    scribe_settle(scribe, scribe_lift(scribe, old), old, address, size);
}

void scribe_free_all(scribe_t *scribe)
{
    for (; scribe->freed_below < scribe->next_id; scribe->freed_below++)
        if (builder_state(&scribe->builder, scribe->freed_below) == ID_LIVE)
            retire(scribe, scribe->freed_below);
}

void scribe_finish(scribe_t *scribe)
{
    if (scribe->full && scribe->limit == TRACE_MAX_OPS)
        warning("the trace ends at the limit of %s ops", text_count(TRACE_MAX_OPS).text);
    for (uint32_t id = 0; scribe->plain && id < scribe->next_id; id++)
        if (builder_state(&scribe->builder, id) == ID_LIVE)
            write_op(scribe, OP_FREE, id, 0);
    builder_finish(&scribe->builder);
    free(scribe->residents);
}

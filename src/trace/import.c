/* From a real program's calls to a trace. */
#include "trace/trace_private.h"

#include <assert.h>

enum { FIRST_SLOTS = 1024 };

typedef struct slot {
    uint64_t address; /* 0 in an empty slot */
    uint32_t id;      /* NO_BLOCK while nothing lives there */
} slot_t;

converter_t converter_start(trace_t *trace, const char *path, uint64_t limit, bool plain)
{
    if (limit == 0 || limit > TRACE_MAX_OPS)
        limit = TRACE_MAX_OPS;
    return (converter_t){.builder = builder_start(trace, path),
                         .limit = limit,
                         .plain = plain,
                         .table = allocate(FIRST_SLOTS, sizeof(slot_t)),
                         .slots = FIRST_SLOTS};
}

/* Neighbours in the heap start out as neighbours in the table, which keeps it in cache. */
static slot_t *slot_for(const converter_t *converter, uint64_t address)
{
    uint64_t scattered = (address >> 12) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    size_t mask = converter->slots - 1, at = (size_t)(scattered + (address >> 4)) & mask;

    while (converter->table[at].address && converter->table[at].address != address)
        at = (at + (size_t)(scattered >> 8 | 1)) & mask;
    return &converter->table[at];
}

static void double_table(converter_t *converter)
{
    slot_t *old = converter->table;
    size_t count = converter->slots;

    converter->slots *= 2;
    converter->table = allocate(converter->slots, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].address)
            *slot_for(converter, old[i].address) = old[i];
    release(old);
}

/* A plain trace keeps room for the frees that it will end with. */
static bool has_room_for(converter_t *converter, uint64_t ops)
{
    uint64_t owed = converter->plain ? converter->live : 0;

    if (converter->builder.trace->op_count + owed + ops > converter->limit)
        converter->full = true;
    return !converter->full;
}

static void write_free(converter_t *converter, uint32_t id)
{
    uint64_t ops = converter->plain ? 0 : 1; /* a plain trace has kept room for it */

    if (id != NO_BLOCK && has_room_for(converter, ops)) {
        builder_emit(&converter->builder, OP_FREE, id, 0);
        converter->live--;
    }
}

uint32_t converter_take(converter_t *converter, uint64_t old)
{
    slot_t *slot = slot_for(converter, old);
    uint32_t id = slot->id;

    slot->id = NO_BLOCK;
    if (!slot->address || id < converter->freed_below)
        return NO_BLOCK;
    return id;
}

/* Notes that block `id` now lives at `address`. */
static void remember(converter_t *converter, uint32_t id, uint64_t address)
{
    slot_t *slot = slot_for(converter, address);

    assert(address); /* 0 marks an empty slot */
    if (!slot->address)
        converter->used++;
    *slot = (slot_t){address, id};
    if (converter->used > converter->slots / 2)
        double_table(converter);
}

void converter_allocate(converter_t *converter, op_kind_t kind, uint64_t address, uint64_t size)
{
    if (!address)
        return;
    write_free(converter, converter_take(converter, address)); /* the log missed its free */
    if (!has_room_for(converter, converter->plain ? 2 : 1))
        return;
    if (converter->plain)
        kind = OP_MALLOC;
    if (converter->plain && size == 0)
        size = 1;
    builder_emit(&converter->builder, kind, converter->next_id, size);
    remember(converter, converter->next_id++, address);
    converter->live++;
}

void converter_align(converter_t *converter, uint64_t address, uint64_t size, uint64_t alignment)
{
    uint32_t id = converter->next_id;

    converter_allocate(converter, OP_MALLOC, address, size);
    if (alignment && !converter->plain && converter->next_id != id)
        builder_align(&converter->builder, alignment);
}

void converter_free(converter_t *converter, uint64_t address)
{
    uint32_t id = converter_take(converter, address);

    if (address && id == NO_BLOCK && !converter->full)
        converter->unknown_frees++;
    write_free(converter, id);
}

void converter_finish_realloc(converter_t *converter, uint32_t id, uint64_t old, uint64_t address,
                              uint64_t size)
{
    if (id == NO_BLOCK || id < converter->freed_below) {
        converter_allocate(converter, OP_MALLOC, address, size);
    } else if (!size) {
        write_free(converter, id);
        converter_allocate(converter, OP_MALLOC, address, 0);
    } else if (!address) {
        remember(converter, id, old); /* it failed */
    } else {
        write_free(converter, converter_take(converter, address));
        if (has_room_for(converter, 1))
            builder_emit(&converter->builder, OP_REALLOC, id, size);
        remember(converter, id, address);
    }
}

void converter_realloc(converter_t *converter, uint64_t old, uint64_t address, uint64_t size)
{
    converter_finish_realloc(converter, converter_take(converter, old), old, address, size);
}

void converter_free_all(converter_t *converter)
{
    for (; converter->freed_below < converter->next_id; converter->freed_below++)
        if (builder_state(&converter->builder, converter->freed_below) == ID_LIVE)
            write_free(converter, converter->freed_below);
}

void converter_finish(converter_t *converter)
{
    if (converter->full && converter->limit == TRACE_MAX_OPS)
        warning("the trace ends at the limit of %s ops", text_count(TRACE_MAX_OPS).text);
    if (converter->plain)
        builder_emit_frees(&converter->builder, converter->next_id);
    builder_finish(&converter->builder);
    release(converter->table);
}

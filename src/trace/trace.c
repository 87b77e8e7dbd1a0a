/* A trace in memory: making one, writing it and describing it. read.c reads one from a file. */
#include "trace/trace_private.h"

#include <assert.h>
#include <inttypes.h>

/* ---- Writing ---- */

uint64_t trace_id_limit(const trace_t *trace)
{
    uint64_t limit = 0;

    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind != OP_FREE && trace->origins[i].id >= limit)
            limit = (uint64_t)trace->origins[i].id + 1;
    return limit;
}

/* Writes backwards from `end`. With fprintf, recording a program would take twice as long. */
static char *prepend_number(char *end, uint64_t number)
{
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    *--end = ' ';
    return end;
}

void trace_write(const trace_t *trace, FILE *stream)
{
    uint64_t hint = larger_of(trace->peak_payload, LEAST_HEAP_HINT);
    char line[64];

    line[sizeof line - 1] = '\n';
    fprintf(stream, "%" PRIu64 "\n%" PRIu64 "\n%zu\n%d\n", hint, trace_id_limit(trace),
            trace->op_count, (int)trace->weight);
    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];
        char *at = line + sizeof line - 1;

        if (op->kind == OP_FREE && op->block == NO_BLOCK) {
            fputs("f -1\n", stream);
            continue;
        }
        if (op->aligned)
            at = prepend_number(at, op_alignment(op));
        if (op->kind != OP_FREE)
            at = prepend_number(at, op->size);
        at = prepend_number(at, trace->origins[i].id);
        *--at = op_letter(op);
        fwrite_unlocked(at, 1, (size_t)(line + sizeof line - at), stream);
    }
}

bool trace_save(const trace_t *trace, const char *path)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    trace_write(trace, output.stream);
    return output_close(&output);
}

uint32_t *trace_births(const trace_t *trace)
{
    uint32_t *births = allocate(trace->op_count, sizeof *births);

    for (uint32_t i = 0; i < trace->op_count; i++)
        births[i] = trace->ops[i].block == NO_BLOCK ? i : births[trace->ops[i].block];
    return births;
}

void trace_rename(trace_t *trace, const char *path)
{
    trace->path = text_copy(path);
    trace->name = text_copy(path_name(path));
}

void trace_free(trace_t *trace)
{
    release(trace->path);
    release(trace->name);
    release(trace->ops);
    release(trace->origins);
    *trace = (trace_t){0};
}

/* ---- Building ---- */

enum { FIRST_SLOT_COUNT = 64 };

builder_t builder_start(trace_t *trace, const char *path)
{
    *trace = (trace_t){.weight = WEIGHT_BOTH};
    trace_rename(trace, path);
    return (builder_t){
        .trace = trace,
        .slots = allocate(FIRST_SLOT_COUNT, sizeof(uint32_t)),
        .slot_count = FIRST_SLOT_COUNT,
    };
}

void builder_finish(builder_t *builder)
{
    release(builder->slots);
    builder->slots = NULL;
}

/*
 * The id's slot, or the empty one where it belongs. The first probe is the id itself, so ids that
 * count up never collide and stay in cache. The stride scatters the others; being odd, it reaches
 * every slot.
 */
static uint32_t *find_slot(const builder_t *builder, uint32_t id)
{
    size_t mask = builder->slot_count - 1;
    size_t stride = (size_t)((id * UINT64_C(0x9e3779b97f4a7c15)) >> 32) | 1;
    size_t at = id & mask;

    assert(builder->slots); /* it has not been finished */
    while (builder->slots[at] && builder->trace->origins[builder->slots[at] - 1].id != id)
        at = (at + stride) & mask;
    return &builder->slots[at];
}

static void double_slots(builder_t *builder)
{
    uint32_t *old = builder->slots;
    size_t old_count = builder->slot_count;

    builder->slot_count *= 2;
    builder->slots = allocate(builder->slot_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(builder, builder->trace->origins[old[i] - 1].id) = old[i];
    release(old);
}

static id_state_t state_of(const trace_t *trace, uint32_t slot)
{
    if (!slot)
        return ID_UNUSED;

    const op_t *latest = &trace->ops[slot - 1];

    if (latest->kind == OP_FREE)
        return ID_FREED;
    if (latest->kind == OP_REALLOC && !latest->size)
        return ID_NULL;
    return ID_LIVE;
}

id_state_t builder_state(const builder_t *builder, uint32_t id)
{
    return state_of(builder->trace, *find_slot(builder, id));
}

uint64_t builder_size(const builder_t *builder, uint32_t id)
{
    uint32_t slot = *find_slot(builder, id);

    return slot ? builder->trace->ops[slot - 1].size : 0;
}

/* Adds the op, and keeps the live payload and its peak up to date. */
static void append(builder_t *builder, op_t op, origin_t origin)
{
    trace_t *trace = builder->trace;

    assert(op.block == NO_BLOCK || op.block < trace->op_count);

    /* After an overflow the live count means nothing, but the peak can no longer change. */
    if (op.block != NO_BLOCK)
        builder->live_payload -= trace->ops[op.block].size;
    if (__builtin_add_overflow(builder->live_payload, op.size, &builder->live_payload))
        builder->live_payload = UINT64_MAX;
    if (builder->live_payload > trace->peak_payload) {
        trace->peak_payload = builder->live_payload;
        trace->peak_op = trace->op_count;
    }
    trace->ops = grow(trace->ops, trace->op_count, sizeof op);
    trace->origins = grow(trace->origins, trace->op_count, sizeof origin);
    trace->ops[trace->op_count] = op;
    trace->origins[trace->op_count++] = origin;
}

bool builder_add(builder_t *builder, op_kind_t kind, origin_t origin, uint64_t size)
{
    const trace_t *trace = builder->trace;
    uint32_t *slot = find_slot(builder, origin.id);
    id_state_t state = state_of(trace, *slot);
    bool takes_block = kind == OP_REALLOC || kind == OP_FREE;

    if (trace->op_count == TRACE_MAX_OPS)
        return fail("a trace may have at most %s ops", text_count(TRACE_MAX_OPS).text);
    if (state == ID_LIVE && !takes_block)
        return fail("id %u is still live, from line %u", origin.id, trace->origins[*slot - 1].line);
    if (state == ID_FREED && takes_block)
        return fail("id %u was already freed, at line %u", origin.id,
                    trace->origins[*slot - 1].line);

    op_t op = {
        .size = size, .block = state == ID_LIVE ? *slot - 1 : NO_BLOCK, .kind = (uint16_t)kind};

    append(builder, op, origin);
    if (kind == OP_FREE && state != ID_LIVE)
        return true; /* free(NULL) changes nothing */
    *slot = (uint32_t)trace->op_count;
    if (state == ID_UNUSED)
        builder->id_count++;
    if (builder->id_count > builder->slot_count / 4 * 3)
        double_slots(builder);
    return true;
}

bool builder_align(builder_t *builder, uint64_t alignment)
{
    op_t *op = &builder->trace->ops[builder->trace->op_count - 1];

    assert(op->kind == OP_MALLOC);
    if (__builtin_popcountll(alignment) != 1 || alignment > 1 << 30)
        return fail("an alignment is a power of two, up to 2^30; %" PRIu64 " is not", alignment);
    op->aligned = (uint16_t)(1 + __builtin_ctzll(alignment));
    return true;
}

void builder_emit(builder_t *builder, op_kind_t kind, uint32_t id, uint64_t size)
{
    uint32_t line = TRACE_HEADER_NUMBERS + (uint32_t)builder->trace->op_count + 1;

    builder_add(builder, kind, (origin_t){line, id}, size);
}

void builder_emit_frees(builder_t *builder, uint32_t id_limit)
{
    for (uint32_t id = 0; id < id_limit; id++)
        if (builder_state(builder, id) == ID_LIVE)
            builder_emit(builder, OP_FREE, id, 0);
}

/* ---- Statistics ---- */

/* The least n for which `value` is at most 2^n. */
static size_t bucket_of(uint64_t value)
{
    if (value < 2)
        return 0;
    return 64 - (size_t)__builtin_clzll(value - 1);
}

/* The least that a block can take: its payload, a header, and padding up to the alignment. */
static double footprint(const stats_t *stats, uint64_t size)
{
    uint64_t padding = -(size + stats->header) % stats->align;

    if (size == 0)
        return 0;
    return (double)size + (double)(stats->header + padding);
}

stats_t trace_stats(const trace_t *trace, uint64_t align, uint64_t header)
{
    stats_t stats = {.align = align, .header = header};
    uint32_t *births = trace_births(trace);
    uint64_t live = 0;
    double bytes = 0, peak = 0;

    assert(align > 0);
    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];
        bool takes = op->block != NO_BLOCK;
        bool gives = op->kind != OP_FREE && (op->kind != OP_REALLOC || op->size);
        double growth = footprint(&stats, op->size);

        stats.kinds[op->kind]++;
        if (gives) {
            stats.sizes[bucket_of(op->size)]++;
            live++;
        }
        if (takes) {
            assert(live > 0);
            growth -= footprint(&stats, trace->ops[op->block].size);
            live--;
        }
        if (takes && !gives)
            stats.lifetimes[bucket_of(i - births[i])]++;
        if (live > stats.peak_blocks)
            stats.peak_blocks = live;
        bytes += growth;
        if (bytes > peak)
            peak = bytes;
    }
    release(births);
    stats.never_freed = live;
    stats.best_utilization = peak > 0 ? (double)trace->peak_payload / peak : 1;
    return stats;
}

/* Gives a shape its random numbers, and a way to emit ops. */
#include "trace/generator.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text.h"

/* SplitMix64. The bias of the remainder is below 2^-33 for the ranges that shapes use. */
uint64_t draw(generator_t *generator, uint64_t least, uint64_t most)
{
    assert(least <= most);
    generator->random += UINT64_C(0x9e3779b97f4a7c15);

    uint64_t bits = generator->random;

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return least + (bits ^ (bits >> 31)) % (most - least + 1);
}

uint64_t draw_size(generator_t *generator, range_t sizes)
{
    return draw(generator, sizes.least, sizes.most);
}

uint64_t draw_power_law(generator_t *generator, range_t sizes)
{
    uint64_t least = sizes.least;

    while (draw(generator, 1, 3) > 1)
        least = 2 * least < sizes.most ? 2 * least : sizes.least;
    return draw(generator, least, 2 * least < sizes.most ? 2 * least - 1 : sizes.most);
}

bool has_room(const generator_t *generator)
{
    return generator->ops_left >= 2;
}

static void emit(generator_t *generator, op_kind_t kind, uint32_t id, uint64_t size)
{
    size_t line = TRACE_HEADER_NUMBERS + generator->builder.trace->op_count + 1;

    if (!builder_add(&generator->builder, kind, (origin_t){(uint32_t)line, id}, size)) {
        warning("a shape has a bug: %s", fail_message());
        abort();
    }
}

uint32_t emit_malloc(generator_t *generator, uint64_t size)
{
    if (!has_room(generator))
        return NO_BLOCK;
    generator->ops_left -= 2;
    emit(generator, OP_MALLOC, generator->next_id, size);
    return generator->next_id++;
}

void emit_realloc(generator_t *generator, uint32_t id, uint64_t size)
{
    if (id == NO_BLOCK || !generator->ops_left)
        return;
    generator->ops_left--;
    emit(generator, OP_REALLOC, id, size);
}

void emit_free(generator_t *generator, uint32_t id)
{
    if (id != NO_BLOCK)
        emit(generator, OP_FREE, id, 0);
}

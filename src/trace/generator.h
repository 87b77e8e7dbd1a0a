/*
 * What a shape is written with. It draws and allocates while has_room(), and whatever it leaves
 * live is freed for it.
 *
 * For the bytes to be the same everywhere, a shape uses only integers, and never draws twice in
 * one expression unless one draw is the other's argument: C leaves the order open.
 */
#ifndef TRACE_GENERATOR_H
#define TRACE_GENERATOR_H

#include "trace/builder.h"
#include "trace/generate.h"

struct generator {
    shape_params_t params; /* with the defaults filled in */
    builder_t builder;
    uint64_t random;
    uint64_t ops_left; /* not counting the frees that live blocks are owed */
    uint32_t next_id;
};

uint64_t draw(generator_t *generator, uint64_t least, uint64_t most);
uint64_t draw_size(generator_t *generator, range_t sizes);

/* Each doubling of the size is two thirds as likely as the one before. */
uint64_t draw_power_law(generator_t *generator, range_t sizes);

bool has_room(const generator_t *generator); /* for one more block and its free */

/* Without room emit_malloc returns NO_BLOCK, which the other two ignore. */
uint32_t emit_malloc(generator_t *generator, uint64_t size);
void emit_realloc(generator_t *generator, uint32_t id, uint64_t size);
void emit_free(generator_t *generator, uint32_t id);

#endif
